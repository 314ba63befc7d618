"""Where the frozen program starts, and each of its child processes too."""

import logging
import multiprocessing

if __name__ == "__main__":
    logging.getLogger("torch.utils.flop_counter").disabled = True  # It would warn that the build leaves triton out.
    multiprocessing.freeze_support()  # In a child, this does the child's work and never returns.

    from patchwright_ui.cli import main

    main()
