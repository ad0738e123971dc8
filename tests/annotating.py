"""Annotation files of every format, as the field's tools write them."""

from synthetic import RATE, demo_speech, write_audio

import pywordseg

TURNS = [(1.0, 2.5, "MOT"), (3.0, 4.25, "CHI"), (5.0, 7.0, "MOT")]


def recording(path, seconds=8, skip=0):
    return write_audio(path, demo_speech(60)[skip * RATE : (skip + seconds) * RATE])


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def turns_of(corpus, **choices):
    found = pywordseg.check(corpus, **choices)
    assert not found.errors
    return [(round(u.start, 4), round(u.end, 4), u.speaker) for u in found.corpus.utterances]


def problems_of(corpus, **choices):
    return "\n".join(map(str, pywordseg.check(corpus, **choices).problems))


def bullet(start, end):
    return f"\x15{round(start * 1000)}_{round(end * 1000)}\x15"


def chat(turns=TURNS, media="a", body=None):
    body = body or "".join(f"*{who}:\tlook . {bullet(a, b)}\n" for a, b, who in turns)
    return f"@UTF8\n@Begin\n@Participants:\tMOT Mother\n@Media:\t{media}, audio\n{body}@End\n"


def textgrid(*tiers, start=0, end=8):
    """The short form. A tier is a name and rows of (start, end, label) or of (time, label)."""

    def quoted(text):
        return '"' + text.replace('"', '""') + '"'

    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", start, end, "<exists>"]
    lines.append(len(tiers))
    for name, rows in tiers:
        kind = "TextTier" if rows and len(rows[0]) == 2 else "IntervalTier"
        lines += [quoted(kind), quoted(name), start, end, len(rows)]
        lines += [cell for *times, label in rows for cell in (*times, quoted(label))]
    return "".join(f"{line}\n" for line in lines)


def speaker_tiers(turns=TURNS):
    speakers = dict.fromkeys(who for _, _, who in turns)
    return [(name, [(a, b, "é b") for a, b, who in turns if who == name]) for name in speakers]


def eaf(turns=TURNS, media='MEDIA_URL="file:///C:/Users/Ann/a.wav"', slots="", tiers=""):
    for k, (start, end, _) in enumerate(turns):
        slots += f'<TIME_SLOT TIME_SLOT_ID="s{k}" TIME_VALUE="{round(start * 1000)}"/>'
        slots += f'<TIME_SLOT TIME_SLOT_ID="e{k}" TIME_VALUE="{round(end * 1000)}"/>'
    for name in dict.fromkeys(who for _, _, who in turns):
        own = [aligned(f"a{k}", f"s{k}", f"e{k}") for k, t in enumerate(turns) if t[2] == name]
        tiers += f'<TIER TIER_ID="tx@{name}" PARTICIPANT="{name}">{"".join(own)}</TIER>\n'
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<ANNOTATION_DOCUMENT VERSION="3.0">\n'
        f'<HEADER><MEDIA_DESCRIPTOR {media} MIME_TYPE="audio/x-wav"/></HEADER>\n'
        f"<TIME_ORDER>{slots}</TIME_ORDER>\n{tiers}</ANNOTATION_DOCUMENT>\n"
    )


def aligned(name, first, last):
    return (
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="{name}" TIME_SLOT_REF1="{first}" '
        f'TIME_SLOT_REF2="{last}"><ANNOTATION_VALUE/></ALIGNABLE_ANNOTATION></ANNOTATION>'
    )


def rttm(turns=TURNS, name="a"):
    return "".join(
        f"SPEAKER {name} 1 {a} {b - a:.3f} <NA> <NA> {who} <NA> <NA>\n" for a, b, who in turns
    )


def table(turns=TURNS, name="a", delimiter=","):
    rows = [("recording", "start", "end", "speaker"), *((name, *turn) for turn in turns)]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def kaldi(folder, turns=TURNS):
    write(folder / "wav.scp", "a a.wav\n")
    write(folder / "utt2spk", "".join(f"u{k} {turn[2]}\n" for k, turn in enumerate(turns)))
    write(folder / "segments", "".join(f"u{k} a {a} {b}\n" for k, (a, b, _) in enumerate(turns)))


WRITERS = {
    "cha": lambda folder, turns: write(folder / "a.cha", chat(turns)),
    "TextGrid": lambda folder, turns: write(folder / "a.TextGrid", textgrid(*speaker_tiers(turns))),
    "eaf": lambda folder, turns: write(folder / "a.eaf", eaf(turns)),
    "rttm": lambda folder, turns: write(folder / "all.rttm", rttm(turns)),
    "csv": lambda folder, turns: write(folder / "list.csv", table(turns)),
    "tsv": lambda folder, turns: write(folder / "list.tsv", table(turns, delimiter="\t")),
    "kaldi": kaldi,
}
