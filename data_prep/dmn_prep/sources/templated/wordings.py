"""The ways in which people ask for a labelled value."""

import random
import re

# {s} is the subject and {l} the label.
ANY = (
    "{s} {l}",
    "{s} {l}",
    "{l} of {s}",
    "what is the {l} of {s}",
    "what is {s}'s {l}",
    "what was the {l} for {s}",
    "{l} for {s}",
)
COUNTED = ("how many {l} does {s} have", "how many {l} in {s}", "number of {l} {s}")
DATED = ("when was {s} {l}", "{s} {l} date", "what year was {s} {l}")
BY_LABEL = {
    r"born|date of birth": "when was {s} born|{s} birthday|{s} birth date|{s} dob",
    r"died|date of death": "when did {s} die|{s} death|{s} date of death",
    r"place of birth|birthplace": "where was {s} born|where is {s} from|{s} birthplace",
    r"height": "how tall is {s}|how high is {s}",
    r"weight": "how much does {s} weigh|how heavy is {s}",
    r"length|distance|running time|duration": "how long is {s}",
    r"population": "how many people live in {s}|{s} inhabitants",
    r"area|size": "how big is {s}|size of {s}",
    r"elevation": "how high is {s}|{s} altitude",
    r"location|venue|site|city|headquarters": "where is {s}|where was {s}",
    r"country|nationality|origin": "which country is {s} from|where is {s} from",
    r"date|dates|year": "when was {s}|when is {s}",
    r"released|release date": "when did {s} come out|{s} release date",
    r"founded|established|opened": "when did {s} start|how old is {s}|when did {s} open",
    r"spouse": "who is {s} married to|who did {s} marry",
    r"occupation|profession": "what does {s} do|{s} job",
    r"starring": "who is in {s}|{s} cast|who stars in {s}",
    r"winner|champions?": "who won {s}",
    r"attendance": "how many people attended {s}|{s} crowd",
    r"capacity": "how many people does {s} hold|{s} seats",
    r"opponents?": "who did they play on {s}|who was {s} against",
    r"team|club|current club|current team": "who does {s} play for|what team is {s} on",
    r"budget|cost|price|construction cost": "how much did {s} cost|how much is {s}",
    r"owner": "who owns {s}",
    r"author|writer|written by": "who wrote {s}",
    r"genres?|type": "what kind of thing is {s}|what type is {s}",
    r".*(coach|manager|director|producer|president|mayor|captain|leader|chairman|founder)": (
        "who is the {l} of {s}|who was {s}'s {l}"
    ),
}
IMPLIED = r"^\{s\} | (?:of|for|in) \{s\}$"


def wording(label: str, value: str, subject: str, rng: random.Random) -> str:
    """With no subject, it is taken for granted: "what is the capital", or "when was it founded"."""
    label = label.lower()
    own = (ways for pattern, ways in BY_LABEL.items() if re.fullmatch(pattern, label))
    fitting: tuple[str, ...] = tuple(way for ways in own for way in ways.split("|"))
    if label.endswith("ed by"):
        fitting += (f"who {label[:-3]} {{s}}", "who was {s} {l}", "what was {s} {l}")
    elif label.endswith("ed") and re.search(r"\b\d{4}\b", value):
        fitting += DATED
    elif label.endswith("s") and re.fullmatch(r"[\d,]+", value):
        fitting += COUNTED
    own_share = 1 if label.endswith(" by") else 0.7
    template = rng.choice(fitting if fitting and rng.random() < own_share else ANY)
    if not subject:
        template = re.sub(IMPLIED, "", template).replace("{s}'s", "the")
    return template.replace("{s}", subject or "it").replace("{l}", label)
