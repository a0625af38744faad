"""The host's side of the sandbox: preflight, the Bubblewrap command and the pipe."""
