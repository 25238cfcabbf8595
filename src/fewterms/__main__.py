"""``python -m fewterms``."""

from fewterms.cli import main

if __name__ == "__main__":
    main()
