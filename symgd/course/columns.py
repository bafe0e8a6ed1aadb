"""Which column of a table of responses answers which problem."""

from __future__ import annotations

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from symgd.course.people import column_named, squashed
from symgd.course.problem import Problem, texts
from symgd.course.spreadsheets import printable
from symgd.errors import InputError, unknown, within

Target = tuple[str, str]  # the id of a problem, and the name of one part or else ""
Ask = Callable[[Problem, Mapping[int, str]], str]  # given the columns left by number, it names one or says "none"

# Headings, without case, spaces or punctuation.
TIME = (
    r"timestamp|completed|submitted(at|on)?|submission(time|date)|started(on)?|date|time"
    r"|ประทับเวลา|zeitstempel|horodateur|marcatemporal"
)
BOOKKEEPING = (
    rf"{TIME}|attempt.*|state|status|timetaken|duration|(total)?(score|grade|points)\d*|n(in)?correct|section.*"
    r"|group|class|department|institution|remarks?|comments?|notes?|คะแนน.*|"
)
_RESPONSE = re.compile(r"response|answer|ตอบ|antwor|respuesta|réponse|resposta|risposta|ответ|解答|回答|답안")
_QUESTION = re.compile(r"q|p|question|problem|ex|exercise|task|ข้อ(ที่)?|คำถาม(ที่)?|")
_KEY = re.compile(r"right|correct|richtig|bonne|corret|giusta|правильн|ถูก|正解|score|grade|point|mark|weight|feedback")
_NUMBERED = re.compile(r"(\D{0,30}?)(\d{1,3}(?:\.\d{1,3})?)(\D{0,20})")
_CANVAS = re.compile(r"\d+: ?(.*)", re.DOTALL)
_FORM_NOTES = ("[Score]", "[Feedback]", "[คะแนน]", "[ความคิดเห็น]")
_TAG = re.compile(r"</?(?:p|div|span|br|b|i|em|strong|pre|code)(?:\s[^<>]*)?/?>", re.IGNORECASE)
_EQUATION = re.compile(r'<img\s[^<>]*data-equation-content="([^"]*)"[^<>]*>')


@dataclass(frozen=True)
class Match:
    problem: str
    part: str
    column: int | None  # from 0, or None if the problem is not graded
    heading: str
    how: str  # "chosen", "id", "text" or "order"


def item_name(problem: str, part: str) -> str:
    return f"{problem}.{part}" if part else problem


def unmarked(text: str) -> str:
    """What was typed into a rich-text box, without the markup that it was exported in."""
    text = _EQUATION.sub(r"\1", text)
    text = re.sub(r"<su([pb])>([^<>]*)</su\1>", lambda m: f"^({m[2]})" if m[1] == "p" else f"_{{{m[2]}}}", text)
    if "</" in text or "<br" in text:  # so that a<b>c stays
        text = _TAG.sub(lambda tag: "\n" if tag[0].startswith(("</p", "</div", "<br")) else "", text)
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text).strip()


def is_heading(problems: Sequence[Problem], heading: str) -> bool:
    """Whether a cell could head a column of answers. A bare number is more likely to be an answer."""
    numbered = (found := _NUMBERED.fullmatch(heading)) and _RESPONSE.search(squashed(found[1] + found[3]))
    return bool(numbered) or (not heading.isdecimal() and squashed(heading) in _spellings(problems))


def match_columns(
    problems: Sequence[Problem],
    header: Sequence[str],
    first_row: Sequence[str],
    personal: Sequence[int],
    chosen: Mapping[str, str],
    ask: Ask | None,
) -> list[Match]:
    """A match for every problem or part: as chosen, by id, by the question's text, or by order. What is left is asked."""
    found: dict[Target, Match] = {}

    def take(target: Target, column: int | None, how: str) -> None:
        found[target] = Match(*target, column, "" if column is None else header[column], how)

    def choose(target: Target, name: str) -> None:
        take(target, None if name.strip().lower() in ("", "none") else column_named(name, header), "chosen")

    def waiting() -> list[Problem]:
        return [problem for problem in problems if not any(name == problem.id for name, _ in found)]

    def free() -> dict[int, str]:
        return {k: text for k, text in offered.items() if all(match.column != k for match in found.values())}

    offered, ordered = _offered(header, first_row, personal)
    for name, column in chosen.items():
        with within(f"--column {name}"):
            choose(_target(name, problems), str(column))
    used = {match.column for match in found.values()}
    for target, column in _by_id(waiting(), header, {*personal, *used}):
        take(target, column, "id")
    for problem, column in _by_text(waiting(), free()):
        take((problem.id, ""), column, "text")
    if ordered and len(offered) == len(problems):
        in_order = {(problem.id, ""): column for problem, column in zip(problems, offered, strict=True)}
        if all(in_order.get(target) == match.column for target, match in found.items()) or len(waiting()) == 1:
            for problem, column in zip(waiting(), free(), strict=False):
                take((problem.id, ""), column, "order")
    for problem in waiting():
        left = {k + 1: text for k, text in free().items()}
        choose((problem.id, ""), (ask or _refuse)(problem, left) if left else "none")
    if all(match.column is None for match in found.values()):
        hint = f"Head each with the id of its problem: {', '.join(problem.id for problem in problems)}."
        raise InputError("no column holds answers to the sheet", hint)
    return [match for problem in problems for match in _of(problem, found)]


def _of(problem: Problem, found: Mapping[Target, Match]) -> list[Match]:
    """A column for the whole problem serves the parts that have none of their own."""
    own = [found[problem.id, part] for part in problem.ask if (problem.id, part) in found]
    if (problem.id, "") in found:
        return [found[problem.id, ""], *own]
    return own + [Match(problem.id, part, None, "", "id") for part in problem.ask if (problem.id, part) not in found]


def _targets(problems: Sequence[Problem]) -> list[Target]:
    return [(problem.id, part) for problem in problems for part in ("", *problem.ask)]


def _target(name: str, problems: Sequence[Problem]) -> Target:
    known = {item_name(*target): target for target in _targets(problems)}
    if name not in known:
        raise unknown("problem", name, known)
    return known[name]


def _spellings(problems: Sequence[Problem]) -> dict[str, Target]:
    """The headings that name each problem and part outright."""
    leads = ("", "q", "question", "problem", "answer", "response", "ข้อ")
    return {squashed(lead + "".join(t)): t for lead in reversed(leads) for t in _targets(problems)}


def _by_id(problems: Sequence[Problem], header: Sequence[str], taken: set[int | None]) -> Iterator[tuple[Target, int]]:
    exact = {item_name(*target).casefold(): target for target in _targets(problems)}
    spellings, columns = _spellings(problems), defaultdict(list)
    repeated = len(_series(header)) > 1  # then "Question 1" is the question, not the answer
    for k, heading in enumerate(header):
        target = exact.get(heading.casefold()) or spellings.get(squashed(heading))
        if target and k not in taken and not (repeated and target[0].isdecimal() and not target[1]):
            columns[target].append(k)
    for target, found in columns.items():
        if len(found) > 1:
            name, numbers = item_name(*target), " and ".join(str(k + 1) for k in found)
            raise InputError(
                f"columns {numbers} are both headed '{name}'", f"Choose with --column {name}={found[0] + 1}."
            )
        yield target, found[0]


def _series(header: Sequence[str]) -> dict[str, dict[str, int]]:
    """Headings that differ only in a number, as "Response 1" does: for each wording, the columns by their numbers."""
    series: dict[str, dict[str, int]] = defaultdict(dict)
    for k, heading in enumerate(header):
        if (found := _NUMBERED.fullmatch(heading)) and not _CANVAS.fullmatch(heading):
            series[squashed(found[1] + found[3])][found[2]] = k
    return {words: columns for words, columns in series.items() if len(columns) > 1 or "1" in columns}


def _offered(header: Sequence[str], first_row: Sequence[str], personal: Sequence[int]) -> tuple[dict[int, str], bool]:
    """The columns that may hold answers, each with what is known of its question, and whether their order counts."""
    if canvas := {k: unmarked(found[1]) for k, text in enumerate(header) if (found := _CANVAS.fullmatch(text))}:
        return {k: text for k, text in canvas.items() if not _KEY.fullmatch(text)}, True
    series = _series(header)
    plain = [words for words in series if not _KEY.search(words)]
    answers = [words for words in plain if _RESPONSE.search(words)]
    if not answers and len(series) == 3:  # Moodle's question, response and right answer, in another language
        answers = list(series)[1:2]
    elif not answers and len(plain) == 1 and (len(series[plain[0]]) > 1 or _QUESTION.fullmatch(plain[0])):
        answers = plain
    if answers:
        asked = next((series[words] for words in plain if words != answers[0]), {})
        numbers = sorted(series[answers[0]].items(), key=lambda pair: [int(n) for n in pair[0].split(".")])
        return {k: f"{header[k]}: {first_row[asked[n]]}" if n in asked else header[k] for n, k in numbers}, True
    others = {
        k: text
        for k, text in enumerate(header)
        if k not in personal and not re.fullmatch(BOOKKEEPING, squashed(text)) and not text.endswith(_FORM_NOTES)
    }
    return others, bool(re.fullmatch(TIME, squashed(header[0])))  # a form lists its questions in order


def _by_text(problems: Sequence[Problem], offered: Mapping[int, str]) -> Iterator[tuple[Problem, int]]:
    """The pairs of a problem and a column that are more like each other than either is like any other."""
    scores = {(p.id, k): _likeness(p, text) for p in problems for k, text in offered.items()}
    for problem in problems:
        for column in offered:
            rivals = [score for (name, k), score in scores.items() if (name == problem.id) != (k == column)]
            if scores[problem.id, column] > max(rivals, default=0):
                yield problem, column


def _likeness(problem: Problem, question: str) -> int:
    """How many characters of the problem's title, text and formulas the question repeats."""
    formulas = [text for key in ("f", "subject_to", "model", "rule") for text in texts(problem.options.get(key))]
    clues = [squashed(clue, "+-=<>") for clue in (problem.title, problem.text, *formulas)]
    named = not problem.id.isdecimal() and re.match(rf"\W*{re.escape(problem.id)}\s*[:.)\]]", question, re.IGNORECASE)
    whole = squashed(question, "+-=<>")
    return sum(len(clue) for clue in clues if len(clue) > 3 and clue in whole) + 1000 * bool(named)


def listing(columns: Mapping[int, str]) -> str:
    return "".join(f"\n  {number}: {printable(text)[:80]}" for number, text in columns.items())


def _refuse(problem: Problem, left: Mapping[int, str]) -> str:
    """What asking comes to when there is nobody to ask."""
    hint = f"Say which with --column {problem.id}={min(left)}, or leave it out with --column {problem.id}=none."
    raise InputError(
        f"it is not clear which column answers problem '{problem.id}'. These are left:{listing(left)}", hint
    )
