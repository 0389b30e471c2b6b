"""The settings of a tracking exam that chooses its jumps for each person."""

from stimuli.base_protocol import BaseProtocol


class AdaptiveProtocol(BaseProtocol):
    kind: str = "adaptive"
