"""The operator's web page. It shows what is stored, and calls the workflows that the command line calls."""
