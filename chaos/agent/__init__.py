"""What runs inside the sandbox. Standard library and relative imports only: it is mounted there alone.

A chat's first message waits for a cold start. So the modules on the way to a model's answer do not import `typing`,
and they import the file tools and the rules only when a job uses them.
"""
