"""The numbers of pylink's interface, here so that nothing needs pylink until a tracker is opened."""

SAMPLE_TYPE = 200
LOSTDATAEVENT = 0x3F
MISSING_DATA = -32768

TRIAL_OK, REPEAT_TRIAL, SKIP_TRIAL, ABORT_EXPT, TRIAL_ERROR = 0, 1, 2, 3, -1

CAL_ERR_BEEP, CAL_GOOD_BEEP, CAL_TARG_BEEP = -1, 0, 1
ENTER_KEY, ESC_KEY = 0x0D, 0x1B
CURS_UP, CURS_DOWN, CURS_LEFT, CURS_RIGHT, PAGE_UP, PAGE_DOWN = 0x4800, 0x5000, 0x4B00, 0x4D00, 0x4900, 0x5100
PUPIL_BOX_COLOR, SEARCH_LIMIT_BOX_COLOR = 3, 4

# pylink has no names for these.
LEFT_EYE, RIGHT_EYE, BINOCULAR = 0, 1, 2
LINK_LIVE = 1  # of isConnected(), which is also true, as -1, in dummy mode
NO_REPLY = 1000
HALF_MILLISECOND_FLAG = 0x0002
TIME_WRAP_MS = 2**32
