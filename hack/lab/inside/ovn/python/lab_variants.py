"""Departures from 2025.1. Nothing is patched unless /run/variants names it.

Imports are inside the functions: eventlet must patch Python before the rest loads.
"""

from typing import Any


def chosen(variant: str) -> bool:
    with open("/run/variants") as variants:
        return variant in variants.read().split()


def neutron() -> int | None:
    from neutron.cmd.eventlet import server

    if chosen("atomic-routes"):
        # The calls already work under OVN; 2026.1 only advertises them.
        from neutron.common.ovn import extensions
        extensions.ML2_SUPPORTED_API_EXTENSIONS_OVN_L3.append("extraroute-atomic")
    return server.main()


def octavia() -> None:
    """Patch the API's process, which is the one that creates VIP ports."""
    if not chosen("vip-owner"):
        return
    from ovn_octavia_provider.helper import OvnProviderHelper

    class Owning:
        """A Neutron client that gives the ports it creates an owner."""

        def __init__(self, client: Any) -> None:
            self.client = client

        def __getattr__(self, name: str) -> Any:
            return getattr(self.client, name)

        def create_port(self, **port: Any) -> Any:
            # A VIP port's name ends with its balancer's id.
            return self.client.create_port(
                **port, device_owner="ovn-lb:vip", device_id="lb-" + port["name"][-36:])

    create = OvnProviderHelper._create_neutron_port
    OvnProviderHelper._create_neutron_port = (
        lambda self, client, *args, **kwargs: create(self, Owning(client), *args, **kwargs))
