"""Tell a pasted log from the sentences around it."""

import re

_LOG_LINE = re.compile(
    r"""(?:^|(?<=：)|(?<=log:)|(?<=logs:)|(?<=日志:))[ \t]*+(?P<start>
          (?:[\w.-]{1,40}[ ]+\|[ ])?                                    # a container's name
          (?: \[?(?:\d{4}[-/])?\d\d[-/]\d\d[ T]\d\d:\d\d | \[?\d\d:\d\d:\d\d
            | (?:\[[^\]\n]{1,40}\][ ]?){0,3}\[?(?:ERROR?|WARN(?:ING)?|INFO|DEBUG|FATAL|CRITICAL)\b
            | \[(?i:error|warn|info|debug)\]
            | Traceback[ ]\( | File[ ]" | at[ ][^\n]{1,200}:\d+\)?$ | panic: | npm[ ]ERR! | Caused[ ]by:
            | (?:Uncaught[ ])?[\w.]{0,80}(?:Error|Exception)(?::|$) ))""",
    re.ASCII | re.MULTILINE | re.VERBOSE,
)
# A log goes on until a blank line, a fence or a Chinese sentence.
_REST = re.compile(r"[^\n]*(?:\n(?!```)[ -~\t][^\n：，。]*$)*", re.MULTILINE)


def log_in(text: str) -> str:
    """From a text's first log line to its last, or nothing."""
    lines = list(_LOG_LINE.finditer(text))
    rest = _REST.match(text, lines[-1].start()) if lines else None
    return text[lines[0].start("start") : rest.end()].rstrip() if rest else ""
