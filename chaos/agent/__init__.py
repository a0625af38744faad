"""What runs inside the sandbox. Standard library and relative imports only: it is mounted there alone."""
