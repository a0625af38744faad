"""An issue form's fields: what a report already answers, and what is still missing."""
