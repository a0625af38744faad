"""GitHub's API, and Gitea's likeness of it."""
