"""The error for mistakes that the user can put right."""


class UserError(ValueError):
    """A mistake in a file, an option or the rig. The message names the cause and the remedy.

    The command line and the console show the message alone, with no traceback.
    """
