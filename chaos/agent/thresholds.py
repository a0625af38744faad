"""Every threshold of the built-in reasoner, with its reason.

A strength runs from 0 to 1, and says how far a hit stands above the next few. No strength proves that a hit is right,
so each bar is set by what a wrong offer would cost the person.
"""

# Passages
CLEAR_PASSAGE = 0.5
"""From here a passage is given as the answer. Below, the right page is too often the second or the third."""
CLEAR_LEAD = 0.25
"""How far such a passage must be ahead of the best from any other page. With less, it is too often wrong."""
ALIKE = 0.1
"""Passages this close in strength are about as likely to be right."""
PASSAGE_FOR_QUESTION = 0.05
"""Enough to point someone who asked to a page. A wrong link costs them a glance."""
PASSAGE_FOR_REPORT = 0.4
"""Enough to hold a report's draft back while the person tries something. A wrong guess costs them a turn."""
PAGES_FOR_TROUBLE = 0.1
"""Enough to link pages once, for a bug that nothing shows to be the product's fault. Many turn out to be a setting."""
MOST_PAGES = 3
"""A fourth page is seldom the right one, and makes the reply too long for a group."""

# The room for a quotation, in characters and lines
ROOM = (380, 5)
"""With its title, its link and the mark, the reply then keeps within 600 characters and 8 lines."""
ROOM_BESIDE_ISSUE = (260, 3)
"""The host adds up to two lines about a known issue."""
ROOM_WITHOUT_LINK = (700, 14)
"""For a workaround, or an answer that has no address, whose rest the person cannot look up.

A guess may take this much only when its steps or its code cannot be cut. A longer guess is not worth the noise.
"""
LONGEST_WORKAROUND = 1500
"""In characters. Steps or code cannot be cut, so beyond this the issue's link must do."""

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

# What a message is. Substance is counted in English words, after set phrases and grammar are taken away.
SUBJECT = 1.5
"""With this much substance a message names its own subject, as "any news on the printing crash?" does."""
ONE_WORD = 0.75
"""Just under the substance of a Chinese word of two characters."""
NO_WORD = 0.3
"""Below this a message says nothing new. What is left is one generic word, or the remains of a set phrase."""
MAY_CONTINUE = 0.15
"""The classifier's probability of a detail, from which a half of a message is no report. It could be filed twice."""
SURELY_ASKS = 0.9
"""A question publishes nothing, so from this probability a suspected vulnerability does not cost it its answer."""
SAME_WORDS = 0.8
"""The share of its words that "I also…" must have in common with another's report to mean that report."""
OTHER_PROBLEM = 0.4
"""A bug with less than this share of its words in an issue and the maintainer's comment is another bug."""
HALVES_IN_COMMON = 0.35
"""Two halves of a message with more than this share of words in common are about one subject."""
MOST_TRIES = 2
"""Things to try, before the draft or a maintainer. A search's third choice is seldom right."""
