"""A page's examples: finding them, checking them against the code, and running them."""

import ast
import inspect
import re
import shlex
import shutil
import tomllib
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple
from unittest.mock import patch

from pages import BLOCK, ROOT

import polarface
from polarface import cli

NEVER_RUN = (
    r"://|--config|--scheduler",  # names an address, or a file of them
    r"^polarface watch \S+ (\d+|/dev/\S+)( |$)|\.watch\(\d",  # opens a camera
    r"^polarface serve",  # never ends
)
COMMAND = re.compile(r"[ $]*(?:\w+=\S+ )*(?:\S*/bin/)?((?:polarface|mv|python) .*)")
"""Other programs, such as pip and curl, are neither run nor checked."""


class Example(NamedTuple):
    language: str
    text: str
    """A block, or one shell command."""
    marked: bool

    @property
    def can_run(self):
        runnable = self.language == "python" or self.text.startswith(("polarface ", "mv "))
        return runnable and not self.marked and not re.search("|".join(NEVER_RUN), self.text)


def examples(page):
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        language, text, marked = block["language"], dedent(block["text"]), bool(block["not_run"])
        if language in ("python", "toml"):
            yield Example(language, text, marked)
        elif language in ("", "sh", "bash", "console"):
            for line in re.split(r"\n|&&", text.replace("\\\n", " ")):
                if command := COMMAND.match(line):
                    yield Example("sh", command[1], marked)


def split(command):
    """Return a command's words, up to any pipe or redirection, and the file after its `<`."""
    words = [re.sub("^~", str(Path.home()), word) for word in shlex.split(command, comments=True)]
    stdin = words[words.index("<") + 1] if "<" in words else None
    return list(takewhile(lambda word: word[:1] not in set("<>|&"), words)), stdin


def check(example):
    """Hold a command to the real parser, and a block's calls to the real signatures."""
    if example.language == "toml":
        tomllib.loads(example.text)
    elif example.language == "python":
        _check_calls(example.text)
    else:
        (program, first, *others), _ = split(example.text)
        if program == "polarface":
            cli._parser().parse_args([first, *others])
        elif first.startswith(("benchmarks/", "tools/")):
            assert (ROOT / first).is_file(), example.text


def _check_calls(text):
    owners = {"polarface": polarface, "recognizer": polarface.Recognizer()}
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.Call(ast.Attribute(ast.Name(owner), name), args, keywords) if owner in owners:
                signature = inspect.signature(getattr(owners[owner], name))
                signature.bind(*args, **{keyword.arg: keyword for keyword in keywords})


def run(page):
    """Run a page's examples in order, in the current folder. Python blocks share their names."""
    names = {}
    for example in filter(lambda each: each.can_run, examples(page)):
        print(">>>", example.text)  # a failure then shows how far the page got
        if example.language == "python":
            exec(example.text, names)
        else:
            _run_command(example.text)


def _run_command(command):
    (program, *arguments), stdin = split(command)
    if program == "mv":
        shutil.move(*arguments)
        return
    with ExitStack() as stack:
        if stdin:
            stack.enter_context(patch("sys.stdin", stack.enter_context(Path(stdin).open())))
        assert cli.main(arguments) == 0, command
