"""The published equations in plain float64 NumPy, one example and one step at a time.

Nothing here uses the package's code; only the layout of its parameters is known.
"""

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()


def gru(p, x, h):
    (wz, wr, w), (uz, ur, u) = np.split(p["input"].T, 3), np.split(p["hidden"].T, 3)
    bz, br, bh = np.split(p["bias"], 3)
    z = sigmoid(wz @ x + uz @ h + bz)  # (1)
    r = sigmoid(wr @ x + ur @ h + br)  # (2)
    candidate = np.tanh(w @ x + r * (u @ h) + bh)  # (3)
    return z * h + (1 - z) * candidate  # (4)


def run_gru(p, inputs):
    states = [np.zeros(len(p["hidden"]))]
    for x in inputs:
        states.append(gru(p, x, states[-1]))
    return states[1:]


def nine_feature_score(gate, c, m, q):
    blocks = "fact memory question question_product memory_product question_distance"
    blocks += " memory_distance question_similarity memory_similarity"
    w1, wb = np.concatenate([gate[name] for name in blocks.split()]).T, gate["bilinear"]
    z = np.hstack([c, m, q, c * q, c * m, abs(c - q), abs(c - m), c @ wb @ q, c @ wb @ m])  # (5)
    return gate["w2"][:, 0] @ np.tanh(w1 @ z + gate["b1"]) + gate["b2"]  # (6)


def paper_dmn(p, sentences, question, hops):
    """Returns the answer's distribution and the gates by hop."""
    table, gate = p["embed"]["table"], p["memory"]["gate"]
    states = run_gru(p["input"]["gru"]["cell"], table[np.concatenate(sentences)])
    facts = [states[end - 1] for end in np.cumsum([len(s) for s in sentences])]
    q = run_gru(p["question"]["gru"]["cell"], table[question])[-1]
    m, all_gates = np.zeros_like(q), []
    for _ in range(hops):
        h, gates = np.zeros_like(q), []
        for c in facts:
            g = sigmoid(nine_feature_score(gate, c, m, q))  # (7)
            h = g * gru(p["memory"]["episode"], c, h) + (1 - g) * h  # (8)
            gates.append(g)
        m = gru(p["memory"]["update"], h, m)  # (9, 10)
        all_gates.append(gates)
    return softmax(p["answer"]["output"]["kernel"].T @ np.hstack([q, m])), all_gates  # (11, 12)


def dmn_plus(p, sentences, question, hops):
    table, memory, gate = p["embed"]["table"], p["memory"], p["memory"]["gate"]
    width = table.shape[1]
    sums = []
    for words in sentences:
        count, total = len(words), np.zeros(width)
        for j, word in enumerate(words, 1):
            for d in range(1, width + 1):
                total[d - 1] += ((1 - j / count) - d / width * (1 - 2 * j / count)) * table[
                    word, d - 1
                ]
        sums.append(total)
    fusion = p["input"]["fusion"]
    forward = run_gru(fusion["forward"]["cell"], sums)
    facts = np.array(forward) + run_gru(fusion["backward"]["cell"], sums[::-1])[::-1]
    m = q = run_gru(p["question"]["gru"]["cell"], table[question])[-1]
    blocks = ["question_product", "memory_product", "question_distance", "memory_distance"]
    w1 = np.concatenate([gate[name] for name in blocks]).T
    (wr, w), (ur, u) = (np.split(memory["episode"][name].T, 2) for name in ("input", "hidden"))
    br, bh = np.split(memory["episode"]["bias"], 2)
    all_gates = []
    for hop in range(hops):
        zs = [np.hstack([f * q, f * m, abs(f - q), abs(f - m)]) for f in facts]
        gates = softmax(np.array([gate["w2"][:, 0] @ np.tanh(w1 @ z + gate["b1"]) for z in zs]))
        h = np.zeros_like(q)
        for f, g in zip(facts, gates, strict=True):
            h = g * np.tanh(w @ f + sigmoid(wr @ f + ur @ h + br) * (u @ h) + bh) + (1 - g) * h
        m = np.maximum(np.hstack([m, h, q]) @ memory["update"][hop] + memory["update_bias"][hop], 0)
        all_gates.append(gates)
    return softmax(p["answer"]["output"]["kernel"].T @ np.hstack([q, m])), all_gates


def original_dmn(p, sentences, question, hops, steps):
    """Returns the distribution of each item of the answer, and each hop's gates until the end."""
    table, memory, answer = p["embed"]["table"], p["memory"], p["answer"]
    states = run_gru(p["input"]["gru"]["cell"], table[np.concatenate(sentences)])
    facts = [states[end - 1] for end in np.cumsum([len(s) for s in sentences])] + [memory["end"]]
    m = q = run_gru(p["question"]["gru"]["cell"], table[question])[-1]
    all_gates = []
    for _ in range(hops):
        gates = softmax(np.array([nine_feature_score(memory["gate"], c, m, q) for c in facts]))
        if gates.argmax() == len(sentences):
            break
        m = gru(memory["update"], gates @ np.array(facts), m)
        all_gates.append(gates[:-1])
    a, ys = m, [np.zeros(answer["output"]["kernel"].shape[1])]
    for _ in range(steps):
        a = gru(answer["decoder"], np.hstack([ys[-1], q]), a)
        ys.append(softmax(a @ answer["output"]["kernel"]))
    return ys[1:], all_gates


def last_state(p, kind, inputs):
    if kind == "gru":
        return run_gru(p, inputs)[-1]
    h = c = np.zeros(len(p["hidden"]))
    for x in inputs:
        total = x @ p["input"] + h @ p["hidden"] + p["bias"]
        if kind == "simple_rnn":
            h = np.tanh(total)
        else:
            i, f, candidate, o = np.split(total, 4)
            c = sigmoid(f + 1) * c + sigmoid(i) * np.tanh(candidate)
            h = sigmoid(o) * np.tanh(c)
    return h


def keras_model(p, kind, story, question):
    """Takes left-padded rows of Keras's vocabulary, and returns the distribution over it."""
    s, q = p["story_embedding"]["embedding"][story], p["question_embedding"]["embedding"][question]
    if kind == "keras_memnn":
        match = np.array([softmax(q @ word) for word in s])
        response = match + p["response_embedding"]["embedding"][story]
        state = last_state(p["lstm"], "lstm", np.hstack([response.T, q]))
    else:
        state = np.hstack([last_state(p["story"], kind, s), last_state(p["question"], kind, q)])
    return softmax(state @ p["output"]["kernel"] + p["output"]["bias"])


def memory_network(p, sentences, question, hops):
    """Returns every word's score and the memories found, from explicit feature vectors."""
    _, words, width = p["output"].shape
    u_o = np.vstack([p["output"].reshape(-1, width), p["time"]]).T
    u_r = p["response"].reshape(-1, width).T

    def features(texts, first=0):
        phi = np.zeros((hops + 2, words))
        for dictionary, text in enumerate(texts, first):
            np.add.at(phi[dictionary], text, 1)
        return phi.ravel()

    found = []
    for _ in range(hops):
        x = u_o @ np.append(features([question, *(sentences[n] for n in found)]), [0, 0])
        last, best = found[-1] if found else len(sentences), 0
        for n in range(1, len(sentences)):
            difference = features([sentences[n]], hops + 1) - features([sentences[best]], hops + 1)
            if x @ u_o @ np.append(difference, [1, int(n > last) - int(best > last)]) > 0:
                best = n
        found.append(best)
    x = u_r @ features([question, *(sentences[n] for n in found)])
    return np.array([x @ u_r @ features([[word]], hops + 1) for word in range(words)]), found
