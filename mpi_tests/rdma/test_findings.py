"""winnow doctor, on a host with RDMA devices."""

from doctor import doctor
from softroce import DEVICES, INTERFACES, VERBS_ALONE, memlock, shell


def test_devices_ports_and_gids_are_listed(openmpi, wire):
    found = doctor(openmpi, **VERBS_ALONE, WINNOW_IB_DEVICE=DEVICES[1])
    assert found.faults == []
    for device, interface in zip(DEVICES, INTERFACES, strict=True):
        assert found.has("ok", "rdma", f"{device} port 1: active, Ethernet, MTU 4096")
        assert found.has("ok", "rdma", "GID 0: fe80::", f"RoCE v2 on {interface}")
    assert found.has("ok", "ucx", f"rc_verbs/{DEVICES[1]}:1")
    assert not found.has("ok", "ucx", DEVICES[0])


def test_a_port_that_ucx_may_not_use_is_noted(openmpi, wire):
    assert doctor(openmpi, UCX_TLS="tcp").has("note", "ucx", "no RC or DC transport")


def test_a_port_that_is_down_is_a_fault_only_if_chosen(openmpi, wire):
    shell("ip link add idle type dummy")
    shell("rdma link add rxe_idle type rxe netdev idle")
    try:
        unchosen = doctor(openmpi)
        chosen = doctor(openmpi, WINNOW_IB_DEVICE="rxe_idle")
    finally:
        shell("rdma link delete rxe_idle")
    assert unchosen.has("note", "rdma", "rxe_idle port 1")
    assert unchosen.faults == []
    assert chosen.has("FAULT", "rdma", "rxe_idle is down")


def test_scant_locked_memory_is_a_fault(openmpi, wire):
    found = doctor(openmpi, wrapper=memlock(65536), **VERBS_ALONE)
    assert found.has("note", "memlock", "64 KiB")
    assert found.has("FAULT", "ucx", "locked memory", "ulimit -l unlimited")
    cured = doctor(openmpi, wrapper=memlock(65536), UCX_NET_DEVICES=None, WINNOW_UCX_TLS="^ib")
    assert cured.faults == []
