"""Every threshold of the built-in reasoner, with its reason.

A strength runs from 0 to 1, and says how far a hit stands above the next few. No strength proves that a hit is right,
so each bar is set by what a wrong offer would cost the person.
"""

# Passages
CLEAR_PASSAGE = 0.5
"""From here a passage is given as the answer. Below, the right page is too often the second or the third."""
CLEAR_LEAD = 0.1
"""How far such a passage must be ahead of the best from any other page. Two that fit alike are both doubtful."""
PASSAGE_FOR_QUESTION = 0.05
"""Enough to point someone who asked to a page. A wrong link costs them a glance."""
PASSAGE_FOR_REPORT = 0.4
"""Enough to hold a report's draft back while the person tries something. A wrong guess costs them a turn."""
MOST_PAGES = 3
"""A fourth page is seldom the right one, and makes the reply too long for a group."""

# Known issues
SURE_ISSUE = 0.5
"""From here an issue is probably the same problem. Someone who only asked a question is shown no weaker one."""
POSSIBLE_ISSUE = 0.28
"""Enough to ask a reporter whether an issue is theirs. About one new problem in four reaches it by chance."""
RELATED_SHARE = 1 / 3
"""An issue with this share of the best one's strength is related too, since the best is often not the right one."""
MOST_RELATED = 3
"""A maintainer who reads the draft will not open more."""

# Code
CODE_FOR_QUESTION = 0.5
"""Enough to name a file to someone who asks where something is implemented. They take it as the answer."""
CODE_FOR_REPORT = 0.28
"""The same for a reporter, who wants only a place to start. A draft also needs a trace or an exact error."""
MOST_FILES = 3
"""The frames further from a fault say little about it."""
