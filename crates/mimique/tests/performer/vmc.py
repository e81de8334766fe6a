"""Plays both ends of `mimique live` with python-osc: PROGRAM RIG OUT."""

import math
import socket
import subprocess
import sys

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.osc_packet import OscPacket


def message(address: str, *arguments: str | float) -> OscMessage:
    builder = OscMessageBuilder(f"/VMC/Ext/{address}")
    for argument in arguments:
        builder.add_arg(argument)
    return builder.build()


def main(program: str, rig: str, output: str) -> None:
    ours = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    ours.bind(("127.0.0.1", 0))
    ours.settimeout(60)
    flags = f"--listen 0 --send {ours.getsockname()[1]} --smoothing 0 --idle 2 --duration 100 -q"
    command = [program, "live", rig, "-o", output, *flags.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as live:
        assert live.stderr is not None
        theirs = ("127.0.0.1", int(live.stderr.readline().rpartition(":")[2]))
        for frame in range(1, 11):
            turn = [0.0, math.sin(frame / 100), 0.0, math.cos(frame / 100)]
            bundle = OscBundleBuilder(IMMEDIATELY)
            for each in [
                message("OK", 1),
                message("T", frame / 30),
                message("Bone/Pos", "Head", 0.0, 0.1, 0.0, *turn),
                message("Blend/Val", "JawOpen", frame / 16),
                message("Blend/Val", "Blink_L", 0.25),
            ]:
                bundle.add_content(each)  # type: ignore[arg-type, unused-ignore]
            ours.sendto(bundle.build().dgram, theirs)
            ours.sendto(message("Blend/Apply").dgram, theirs)

            heard: list[OscMessage] = []
            while not heard or heard[-1].address != "/VMC/Ext/Blend/Apply":
                heard += [timed.message for timed in OscPacket(ours.recv(1500)).messages]
            weights = dict(each.params for each in heard if each.address.endswith("Blend/Val"))
            assert weights == {"jawOpen": frame / 16, "eyeBlinkLeft": 0.25}, weights
            bones = {each.params[0]: each.params[4:] for each in heard if "Bone" in each.address}
            assert math.dist(bones["Head"], turn) < 1e-6, bones
            assert (heard[0].address, heard[0].params) == ("/VMC/Ext/OK", [1])
        said = live.stderr.read()
    assert live.returncode == 0, said


if __name__ == "__main__":
    main(*sys.argv[1:])
