"""Where the frozen program starts, and each of its child processes too."""

import multiprocessing

if __name__ == "__main__":
    multiprocessing.freeze_support()  # In a child, this does the child's work and never returns.

    from patchwright_ui.cli import main

    main()
