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


def paper_dmn(p, sentences, question, hops):
    """Returns the answer's distribution and the gates by hop."""
    table, gate = p["embed"]["table"], p["memory"]["gate"]
    states = run_gru(p["input"]["gru"]["cell"], table[np.concatenate(sentences)])
    facts = [states[end - 1] for end in np.cumsum([len(s) for s in sentences])]
    q = run_gru(p["question"]["gru"]["cell"], table[question])[-1]
    blocks = "fact memory question question_product memory_product question_distance"
    blocks += " memory_distance question_similarity memory_similarity"
    w1, wb = np.concatenate([gate[name] for name in blocks.split()]).T, gate["bilinear"]
    m, all_gates = np.zeros_like(q), []
    for _ in range(hops):
        h, gates = np.zeros_like(q), []
        for c in facts:
            z = np.hstack([c, m, q, c * q, c * m, abs(c - q), abs(c - m), c @ wb @ q, c @ wb @ m])
            g = sigmoid(gate["w2"][:, 0] @ np.tanh(w1 @ z + gate["b1"]) + gate["b2"])  # (5 to 7)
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
