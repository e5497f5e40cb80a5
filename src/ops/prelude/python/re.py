"""A backtracking matcher, for patterns and text that are known before the data is."""

import _tsi

NOFLAG, I, M, S = 0, 2, 8, 16  # noqa: E741
IGNORECASE, MULTILINE, DOTALL = I, M, S
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "f": "\x0c", "v": "\x0b"}


class error(Exception):
    pass


def _is_word(c):
    return c.isalnum() or c == "_"


_CLASSES = {"d": lambda c: c.isdecimal(), "s": lambda c: c.isspace(), "w": _is_word}


def _is_boundary(text, at):
    return (at > 0 and _is_word(text[at - 1])) != (at < len(text) and _is_word(text[at]))


class _Parser:
    """Makes a list of instructions, whose jumps are relative."""

    def __init__(self, pattern, flags):
        self.text, self.at, self.flags, self.groups, self.names = pattern, 0, flags, 0, {}

    def skips(self, mark):
        is_there = self.text[self.at : self.at + len(mark)] == mark
        self.at += len(mark) if is_there else 0
        return is_there

    def take(self):
        if self.at == len(self.text):
            raise error(f"the pattern '{self.text}' is unfinished")
        self.at += 1
        return self.text[self.at - 1]

    def until(self, mark):
        word = ""
        while not self.skips(mark):
            word += self.take()
        return word

    def alternatives(self):
        code = []
        while self.text[self.at : self.at + 1] not in ("", "|", ")"):
            code += self.repeated(self.atom())
        if not self.skips("|"):
            return code
        rest = self.alternatives()
        return [("split", 1, len(code) + 2), *code, ("jump", len(rest) + 1), *rest]

    def repeated(self, code):
        if self.text[self.at : self.at + 1] not in ("*", "+", "?", "{"):
            return code
        mark = self.take()
        bounds = self.until("}") if mark == "{" else {"*": ",", "+": "1,", "?": ",1"}[mark]
        least, most = int(bounds.split(",")[0] or "0"), bounds.split(",")[-1]
        step = -1 if self.skips("?") else 1
        if most == "":
            return code * least + [("split", *(1, len(code) + 2)[::step]), *code, ("jump", -len(code) - 1)]
        optional = []
        for _ in range(int(most) - least):
            optional = [("split", *(1, len(code) + len(optional) + 1)[::step]), *code, *optional]
        return code * least + optional

    def group(self):
        is_captured = not self.skips("?:")
        self.groups += int(is_captured)
        number = self.groups
        if self.skips("?P<"):
            self.names[self.until(">")] = number
        code = self.alternatives()
        self.take()
        return [("save", 2 * number), *code, ("save", 2 * number + 1)] if is_captured else code

    def character(self):
        """One character, or a test for a class of them."""
        if not self.skips("\\"):
            return self.take()
        c = self.take()
        if c.lower() in _CLASSES:
            return lambda other: _CLASSES[c.lower()](other) == c.islower()
        if c.isalnum() and c not in _CONTROLS:
            _tsi.refuse(f"\\{c} in a regular expression is not supported")
        return _CONTROLS.get(c, c)

    def character_range(self, in_set):
        low = self.character()
        if callable(low):
            return low
        is_range = in_set and self.text[self.at : self.at + 2] != "-]" and self.skips("-")
        high = self.character() if is_range else low
        return lambda c: any([low <= case <= high for case in ((c.lower(), c.upper()) if self.flags & I else (c,))])

    def character_set(self):
        is_negated, tests = self.skips("^"), []
        while not tests or not self.skips("]"):
            tests.append(self.character_range(True))
        return lambda c: any([test(c) for test in tests]) != is_negated

    def atom(self):
        if self.skips("("):
            return self.group()
        if self.text[self.at] in "*+?":
            _tsi.refuse(f"the regular expression '{self.text}' is not supported")
        if self.skips("^"):
            return [("at", lambda text, at: at == 0 or (self.flags & M and text[at - 1] == "\n"))]
        if self.skips("$"):
            return [("at", lambda text, at: text[at:] in ("", "\n") or (self.flags & M and text[at] == "\n"))]
        if self.skips("\\b"):
            return [("at", _is_boundary)]
        if self.skips("."):
            return [("take", lambda c: self.flags & S or c != "\n")]
        return [("take", self.character_set() if self.skips("[") else self.character_range(False))]


class Match:
    def __init__(self, pattern, string, marks):
        self.re, self.string, self._marks = pattern, string, marks

    def span(self, group=0):
        number = self.re.groupindex.get(group, group)
        return self._marks[2 * number], self._marks[2 * number + 1]

    def start(self, group=0):
        return self.span(group)[0]

    def end(self, group=0):
        return self.span(group)[1]

    def __getitem__(self, group):
        return None if self.end(group) < 0 else self.string[self.start(group) : self.end(group)]

    def group(self, first=0, *more):
        return tuple([self[group] for group in (first, *more)]) if more else self[first]

    def groups(self, default=None):
        return tuple([default if self[i] is None else self[i] for i in range(1, self.re.groups + 1)])

    def groupdict(self):
        return {name: self[name] for name in self.re.groupindex}

    def expand(self, template):
        parser, text = _Parser(template, 0), ""
        while parser.at < len(template):
            if not parser.skips("\\"):
                text += parser.take()
                continue
            name = parser.until(">") if parser.skips("g<") else parser.take()
            group = int(name) if name.isdigit() else name
            is_group = name.isdigit() or name in self.re.groupindex
            text += (self[group] or "") if is_group else {**_CONTROLS, "\\": "\\"}.get(name, "\\" + name)
        return text


class Pattern:
    def __init__(self, pattern, flags):
        parser = _Parser(pattern, flags)
        self._code = [("save", 0), *parser.alternatives(), ("save", 1), ("end",)]
        if parser.at < len(pattern):
            raise error(f"the pattern '{pattern}' has an unbalanced parenthesis")
        self.pattern, self.groups, self.groupindex = pattern, parser.groups, parser.names

    def _run(self, text, starts, may_end):
        """No place in the code is tried twice at one place in the text."""
        if not _tsi.is_known(text):
            _tsi.refuse("a regular expression cannot search text that depends on the data")
        waiting, tried = [(0, start, [-1] * (2 * self.groups + 2)) for start in reversed(starts)], set()
        while waiting:
            step, at, marks = waiting.pop()
            if (step, at) in tried:
                continue
            tried.add((step, at))
            kind, *operands = self._code[step]
            if kind == "end" and may_end(at):
                return Match(self, text, marks)
            if kind in ("split", "jump"):
                waiting += [(step + offset, at, marks) for offset in reversed(operands)]
            elif kind == "save":
                waiting.append((step + 1, at, [at if i == operands[0] else mark for i, mark in enumerate(marks)]))
            elif kind == "at" and operands[0](text, at):
                waiting.append((step + 1, at, marks))
            elif kind == "take" and at < len(text) and operands[0](text[at]):
                waiting.append((step + 1, at + 1, marks))
        return None

    def match(self, string):
        return self._run(string, [0], lambda at: True)

    def fullmatch(self, string):
        return self._run(string, [0], lambda at: at == len(string))

    def search(self, string):
        return self._run(string, range(len(string) + 1), lambda at: True)

    def finditer(self, string):
        matches, match = [], self.search(string)
        while match:
            matches.append(match)
            start, end = match.span()
            least = end + int(start == end)  # An empty match is not found twice.
            match = self._run(string, range(end, len(string) + 1), lambda at, least=least: at >= least)
        return matches

    def findall(self, string):
        return [m.groups("") if self.groups > 1 else m[self.groups] or "" for m in self.finditer(string)]

    def split(self, string, maxsplit=0):
        pieces, at = [], 0
        for match in self.finditer(string)[: maxsplit or None]:
            pieces += [string[at : match.start()], *match.groups()]
            at = match.end()
        return [*pieces, string[at:]]

    def sub(self, repl, string, count=0):
        text, at = "", 0
        for match in self.finditer(string)[: count or None]:
            text += string[at : match.start()] + (repl(match) if callable(repl) else match.expand(repl))
            at = match.end()
        return text + string[at:]


def compile(pattern, flags=0):
    return pattern if isinstance(pattern, Pattern) else Pattern(pattern, flags)


def _searching(method):
    return lambda pattern, string, flags=0: method(compile(pattern, flags), string)


match, fullmatch, search = _searching(Pattern.match), _searching(Pattern.fullmatch), _searching(Pattern.search)
findall, finditer = _searching(Pattern.findall), _searching(Pattern.finditer)


def split(pattern, string, maxsplit=0, flags=0):
    return compile(pattern, flags).split(string, maxsplit)


def sub(pattern, repl, string, count=0, flags=0):
    return compile(pattern, flags).sub(repl, string, count)


def escape(pattern):
    return "".join(["\\" + c if c in "()[]{}?*+-|^$\\.&~# \t\n\r" else c for c in pattern])
