"""The command line, for people who run Chaos from a checkout. `chaos` is the same program."""

from chaos.cli import main

if __name__ == "__main__":
    main()
