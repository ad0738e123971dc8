"""A user's words and tokens. They are keyed by recording and time, so they outlive any run.

Each record says when it was edited, and of two about one thing the later holds. pages/word_list.js
follows the same rules, since a mailed report has no Python.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, model_validator

from ..formats.text import LATEST_TIME, clean_name
from ..graph import SAME
from ..spans import Span, intersection_over_union

FORMAT = 2
NEVER = datetime.fromtimestamp(0, UTC)
# This dates what nobody chose, so that any edit outranks it.
LONG_AGO = datetime.fromtimestamp(1, UTC)
LONGEST_TOKEN = 600
# Edges that differ by less than this many seconds are no conflict.
SAME_EDGE = 0.002

Line = Annotated[str, AfterValidator(lambda text: clean_name(" ".join(text.split())))]
Seconds = Annotated[float, Field(ge=0, lt=LATEST_TIME)]


class Word(BaseModel, frozen=True):
    """An entry of a word list. One without a form is a group that is not named yet."""

    id: str
    form: Line = ""
    gloss: Line = ""
    note: Line = ""
    edited: AwareDatetime = NEVER


class Place(NamedTuple):
    """Where a token or a fragment is, and where it was before its edges were moved."""

    recording: str
    span: Span
    origin: Span


class Token(BaseModel, frozen=True):
    """A stretch that is a word or, if `rejected`, is not. One that says neither was taken back."""

    recording: str
    start: Seconds
    end: Seconds
    word: str | None = None
    rejected: bool = False
    is_not: tuple[str, ...] = ()
    """The words that a search offered it as, wrongly. It may still be another."""
    origin: tuple[Seconds, Seconds] | None = None
    edited: AwareDatetime = NEVER

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if not all(0 < end - start <= LONGEST_TOKEN for start, end in self.place[1:]):
            raise ValueError(f"a token must end after it starts, and within {LONGEST_TOKEN} s")
        return self

    @property
    def place(self) -> Place:
        span = self.start, self.end
        return Place(self.recording, span, self.origin or span)

    @property
    def is_judged(self) -> bool:
        return self.rejected or self.word is not None


class Identity(BaseModel, frozen=True):
    """Tells a recording from others of its name."""

    sha256: str = Field(min_length=8)
    folder: str
    seconds: float | None = None

    def is_converted(self, other: Identity) -> bool:
        """Whether another file of the same name may hold the same sound. Recorders name each
        card's files alike, and cut long ones at whole seconds."""
        if self.seconds is None or other.seconds is None:
            return self.folder == other.folder
        is_as_long = abs(self.seconds - other.seconds) < min(self.seconds / 2000, 0.1)
        return self.folder == other.folder and is_as_long and self.seconds % 1 > 0


class WordList(BaseModel, frozen=True):
    format: Literal[2] = 2
    words: list[Word] = Field(default_factory=list)
    tokens: list[Token] = Field(default_factory=list)
    recordings: dict[str, Identity] = Field(default_factory=dict)

    def encode(self) -> bytes:
        """Gives a record a line, which suits version control."""
        words, tokens = (
            ",\n  ".join(record.model_dump_json(exclude_defaults=True) for record in records)
            for records in (self.words, self.tokens)
        )
        rest = self.model_dump_json(include={"recordings"})[1:]
        lists = f'"words":[\n  {words}],\n "tokens":[\n  {tokens}]'
        return f'{{"format":{FORMAT},\n {lists},\n {rest}\n'.encode()

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True) | {"format": FORMAT}

    def with_words(self, words: Iterable[Word]) -> Self:
        """Adds those of the words that it lacks."""
        listed = {word.id for word in self.words}
        more = [word for word in words if word.id not in listed]
        return self.model_copy(update={"words": [*self.words, *more]})

    def entries(self) -> dict[str, Word]:
        """Gives each id's entry. Words of one form are one entry, unless their glosses differ."""
        glosses: dict[str, list[str]] = defaultdict(list)
        for word in self.words:
            glosses[word.form] += [word.gloss] if word.gloss else []
        alike: dict[tuple[str, str], list[Word]] = defaultdict(list)
        for word in self.words:
            gloss = word.gloss or "".join(glosses[word.form][:1])
            alike[word.form, gloss if word.form else word.id].append(word)
        entries: dict[str, Word] = {}
        for words in alike.values():
            note = "; ".join(dict.fromkeys(word.note for word in words if word.note))
            joined = {"gloss": max(word.gloss for word in words), "note": note}
            entries |= dict.fromkeys((w.id for w in words), words[0].model_copy(update=joined))
        return entries


def _seconds(place: Place) -> Iterator[tuple[str, int]]:
    for start, end in place[1:]:
        yield from ((place.recording, second) for second in range(int(start), int(end) + 1))


def pair_up(old: Sequence[Place], new: Sequence[Place]) -> dict[int, int]:
    """Gives each new place the old one that is the same stretch, if any. No two get the same."""
    near = defaultdict(list)
    for k, place in enumerate(old if new else ()):
        for second in _seconds(place):
            near[second].append(k)
    fits = []
    for n, place in enumerate(new):
        for k in {k for second in _seconds(place) for k in near.get(second, ())}:
            fit = max(intersection_over_union(*each) for each in product(place[1:], old[k][1:]))
            if fit >= SAME:
                fits.append((-fit - (place.origin == old[k].origin), n, k))
    paired: dict[int, int] = {}
    taken = set()
    for _, n, k in sorted(fits):
        if n not in paired and k not in taken:
            paired[n] = k
            taken.add(k)
    return paired


def _describe(word: Word) -> str:
    rest = ", ".join(filter(None, (word.gloss, word.note)))
    return (f"'{word.form}'" if word.form else "unnamed") + (f" ({rest})" if rest else "")


def merge(first: WordList, second: WordList) -> tuple[WordList, list[str]]:
    """Also describes each conflict. Of two records of one age, the second list's holds."""
    words, tokens, conflicts = {word.id: word for word in first.words}, list(first.tokens), []
    for word in second.words:
        older, words[word.id] = sorted((words.get(word.id, word), word), key=lambda w: w.edited)
        kept_word = words[word.id]
        if older.edited > LONG_AGO and any(
            getattr(older, f) not in ("", getattr(kept_word, f)) for f in ("form", "gloss", "note")
        ):
            conflicts.append(f"{_describe(words[word.id])} replaces {_describe(older)}")

    def verdict(token: Token) -> str:
        form = words[token.word].form if token.word in words else ""
        return "rejected" if token.rejected else f"'{form}'" if form else "unnamed"

    paired = pair_up([t.place for t in first.tokens], [t.place for t in second.tokens])
    for n, new in enumerate(second.tokens):
        if n not in paired:
            tokens.append(new)
            continue
        old = tokens[paired[n]]
        lost, kept = sorted((old, new), key=lambda token: token.edited)
        agree = verdict(old) == verdict(new)
        # To move an edge in a cluster that one has not named says nothing of its word.
        if verdict(kept) == "unnamed" and kept.place.span != kept.place.origin and lost.word:
            kept = kept.model_copy(update={"word": lost.word})
        if (
            lost.edited > LONG_AGO
            and verdict(lost) != "unnamed"
            and (not agree or max(abs(old.start - new.start), abs(old.end - new.end)) > SAME_EDGE)
        ):
            sides = (f"{verdict(t)} at {t.start:.3f}-{t.end:.3f}" for t in (kept, lost))
            conflicts.append(f"{new.recording}: {' replaces '.join(sides)}")
        # A table gives a form alone, which must not move a token from one homophone to another.
        is_bare = kept.word in words and verdict(kept) == _describe(words[kept.word]) != "unnamed"
        origin = old.place.origin if old.place.origin != kept.place.span else None
        word_id = old.word if agree and is_bare else kept.word
        tokens[paired[n]] = kept.model_copy(update={"origin": origin, "word": word_id})
    recordings = first.recordings | second.recordings
    return WordList(words=[*words.values()], tokens=tokens, recordings=recordings), conflicts


def with_edits(stored: WordList, edits: WordList) -> WordList:
    """Takes in a page's records. The page has paired them up already, so each goes by its key."""
    words = {word.id: word for word in (*stored.words, *edits.words)}
    tokens = {token.place[::2]: token for token in (*stored.tokens, *edits.tokens)}
    recordings = stored.recordings | edits.recordings
    return WordList(words=[*words.values()], tokens=[*tokens.values()], recordings=recordings)
