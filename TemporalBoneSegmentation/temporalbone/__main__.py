from .support.process import tune_process


def main() -> None:
    tune_process()
    from . import cli

    cli.main()


if __name__ == "__main__":
    main()
