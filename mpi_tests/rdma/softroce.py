"""Two Soft-RoCE devices on a veth pair. One alone would loop its packets back, past netem."""

import json
import subprocess
import time
from pathlib import Path

INTERFACES = ["va", "vb"]
DEVICES = ["rxe_a", "rxe_b"]

# GID 0 is the link-local one, whose packets leave by the interface although their target is local.
VERBS_ALONE = {
    "UCX_TLS": "rc_verbs,ud_verbs,self",
    "UCX_NET_DEVICES": None,
    "WINNOW_IB_GID_INDEX": 0,
}

# On Soft-RoCE, UCX would by itself send even our largest packets eagerly.
RENDEZVOUS = {"UCX_RNDV_THRESH": 1024}
PROTOCOLS = {"default": {}, "rendezvous": RENDEZVOUS}


def shell(line):
    return subprocess.check_output(line.split(), text=True, timeout=30)


def memlock(size):
    """A wrapper that limits locked memory, even for root."""
    return ["prlimit", f"--memlock={size}", "setpriv", "--bounding-set=-ipc_lock"]


def counter(device, name):
    return int(Path(f"/sys/class/infiniband/{device}/ports/1/hw_counters/{name}").read_text())


def run(mpi, program, *cases, ranks=2, env=None, **options):
    """Runs a test program on verbs alone, with its ranks at alternate ends of the wire.

    Each rank has a host name of its own, and UCX is forced, as the MPI's shared memory is faster.
    """
    ends = {rank: {"WINNOW_IB_DEVICE": DEVICES[rank % 2]} for rank in range(ranks)}
    options = {"rank_env": ends, "hosts": "abc"[:ranks], "timeout": 300} | options
    env = VERBS_ALONE | {"WINNOW_TRANSPORT": "ucx"} | (env or {})
    return mpi.run(mpi.program(program), *cases, ranks=ranks, env=env, **options)


class Wire:
    """The pair, and what has crossed it since the last reset."""

    def __init__(self):
        shell("rdma link delete rxe0")  # UCX would use it to reach the other two
        shell("ip link add {} type veth peer name {}".format(*INTERFACES))
        for interface, device in zip(INTERFACES, DEVICES, strict=True):
            Path(f"/proc/sys/net/ipv6/conf/{interface}/accept_dad").write_text("0")
            shell(f"ip link set {interface} mtu 4200 up")
            shell(f"rdma link add {device} type rxe netdev {interface}")
            shell(f"tc qdisc add dev {interface} root netem")
        deadline = time.monotonic() + 30
        while shell("rdma link").count("ACTIVE") < len(DEVICES):
            assert time.monotonic() < deadline, shell("rdma link")

    def reset(self, loss):
        self.loss = loss
        for interface in INTERFACES:
            shell(f"tc qdisc del dev {interface} root")
            shell(f"tc qdisc add dev {interface} root netem limit 100000 loss {loss}%")
        time.sleep(0.05)  # the kernel keeps the counters' values for 12 ms
        self.start = {
            (device, name): counter(device, name)
            for device in DEVICES
            for name in ("sent_pkts", "rdma_sends", "completer_retry_err")
        }

    def count(self, name, devices=DEVICES):
        return sum(counter(device, name) - self.start[device, name] for device in devices)

    def queued(self, field):
        queues = [json.loads(shell(f"tc -s -j qdisc show dev {name}"))[0] for name in INTERFACES]
        return sum(queue[field] for queue in queues)

    def assert_carried(self, size):
        """At least `size` bytes crossed as RDMA packets, of which some were lost if any may be."""
        assert self.queued("bytes") >= size > 0
        assert self.count("sent_pkts") >= size / 4096
        assert (self.queued("drops") > 0) == (self.loss > 0)
        assert self.loss == 0 or self.count("completer_retry_err") > 0
