"""`python -m faceflow` is the `faceflow` command."""

from faceflow.cli.main import main

if __name__ == "__main__":
    main()
