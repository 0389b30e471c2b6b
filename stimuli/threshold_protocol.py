"""The settings of a threshold exam."""

from stimuli.base_protocol import BaseProtocol


class ThresholdProtocol(BaseProtocol):
    kind: str = "threshold"
