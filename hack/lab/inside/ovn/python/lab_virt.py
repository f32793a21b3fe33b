"""A Nova driver whose servers are namespaces on br-int; see bin/lab-guest.

Capacity, volumes and whatever else is not overridden are the fake driver's.
"""

import base64
import pathlib
import shutil
import subprocess
from collections.abc import Callable, Sequence
from typing import Any

from oslo_concurrency import lockutils

import nova.conf
from nova import exception
from nova.api.metadata.base import InstanceMetadata
from nova.compute import power_state, task_states, vm_states
from nova.context import RequestContext
from nova.network.model import VIF
from nova.objects.instance import Instance
from nova.virt import fake, hardware, node

CONF = nova.conf.CONF


def disk(instance: Instance) -> pathlib.Path:
    return pathlib.Path(CONF.instances_path, instance.uuid)


def running(instance: Instance) -> bool:
    return pathlib.Path("/run/guests", instance.uuid, "root/run", instance.uuid).exists()


def guest(verb: str, instance: Instance, *args: object) -> None:
    # Nova attaches ports side by side, and each must pick its own ethN.
    with lockutils.lock("lab-guest-" + instance.uuid):
        done = subprocess.run(["lab-guest", verb, instance.uuid, *map(str, args)],
                              capture_output=True, text=True)
    if done.returncode:
        raise exception.InternalError(f"lab-guest {verb}: {done.stderr}")


def plug(instance: Instance, vif: VIF) -> None:
    guest("plug", instance, vif["id"], vif["address"], vif["network"].get_meta("mtu") or 1500)


def add_image(instance: Instance, name: str, network_info: list[VIF] | None) -> None:
    """Give a server the layer that has its image's name, if any, and Nova's config drive as a folder."""
    for layer in pathlib.Path("/lab/images").iterdir():
        if layer.name == name:
            (disk(instance) / "image").symlink_to(layer)
            for path, data in InstanceMetadata(instance, network_info=network_info).metadata_for_config_drive():
                file = disk(instance) / "config-drive" / path
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data.encode() if isinstance(data, str) else data)


class Driver(fake.FakeDriver):
    vcpus = 1000
    memory_mb = 800000

    # The fake driver invents a node id at each start, which Nova then refuses.
    def get_nodenames_by_uuid(self, refresh: bool = False) -> dict[str, str]:
        return {node.get_local_node_uuid(): CONF.host}

    def get_available_resource(self, nodename: str) -> dict[str, Any]:
        return {**super().get_available_resource(nodename), "uuid": node.get_local_node_uuid()}

    # What exists is read from the disk, so that it outlives this process.
    def list_instance_uuids(self) -> list[str]:
        return [path.parent.name for path in pathlib.Path(CONF.instances_path).glob("*/hostname")]

    list_instances = list_instance_uuids

    def get_info(self, instance: Instance, use_cache: bool = True) -> hardware.InstanceInfo:
        if not disk(instance).exists():
            raise exception.InstanceNotFound(instance_id=instance.uuid)
        return hardware.InstanceInfo(power_state.RUNNING if running(instance) else power_state.SHUTDOWN)

    def get_console_output(self, context: RequestContext, instance: Instance) -> bytes:
        return (disk(instance) / "console").read_bytes()

    def _start(self, instance: Instance, vifs: list[VIF], events: Sequence[tuple[str, str]] = ()) -> None:
        guest("stop", instance)
        guest("start", instance)
        with self.virtapi.wait_for_instance_event(instance, events, deadline=CONF.vif_plugging_timeout):
            for vif in vifs:
                plug(instance, vif)
        guest("boot", instance)

    # Nova rebuilds a server by calling destroy and then this.
    def spawn(self, context: RequestContext, instance: Instance, image_meta: Any, injected_files: Any,
              admin_password: str, allocations: Any, network_info: list[VIF] | None = None,
              block_device_info: Any = None, power_on: bool = True, accel_info: Any = None) -> None:
        vifs = list(network_info or [])
        disk(instance).mkdir(exist_ok=True)
        (disk(instance) / "hostname").write_text(instance.hostname)
        (disk(instance) / "user-data").write_bytes(base64.b64decode(instance.user_data or ""))
        add_image(instance, image_meta.name if "name" in image_meta else "", network_info)
        # As with libvirt, a new server is ACTIVE only once its ports are. A rebuild
        # plugs them again so soon that Neutron might have no change to report.
        events = [("network-vif-plugged", vif["id"]) for vif in vifs
                  if instance.vm_state == vm_states.BUILDING and not vif.get("active", True)]
        if power_on:
            self._start(instance, vifs, events)

    def destroy(self, context: RequestContext, instance: Instance, network_info: list[VIF],
                block_device_info: Any = None, destroy_disks: bool = True,
                destroy_secrets: bool = True) -> None:
        guest("stop", instance)
        if destroy_disks and disk(instance).exists():
            shutil.rmtree(disk(instance))

    def power_off(self, instance: Instance, timeout: int = 0, retry_interval: int = 0) -> None:
        guest("stop", instance)

    def power_on(self, context: RequestContext, instance: Instance, network_info: list[VIF], *args: Any,
                 **kwargs: Any) -> None:
        self._start(instance, network_info)

    reboot = resume_state_on_host_boot = power_on

    def snapshot(self, context: RequestContext, instance: Instance, image_id: str,
                 update_task_state: Callable[..., None]) -> None:
        update_task_state(task_state=task_states.IMAGE_UPLOADING)

    # A stopped server gets its NICs from Nova's list when it next starts.
    def attach_interface(self, context: RequestContext, instance: Instance, image_meta: Any, vif: VIF) -> None:
        if running(instance):
            plug(instance, vif)

    def detach_interface(self, context: RequestContext, instance: Instance, vif: VIF) -> None:
        if running(instance):
            guest("unplug", instance, vif["id"])

    # A resize is a restart: there is one host, and flavors limit nothing.
    def migrate_disk_and_power_off(self, context: RequestContext, instance: Instance, *args: Any,
                                   **kwargs: Any) -> None:
        guest("stop", instance)

    def finish_migration(self, context: RequestContext, migration: Any, instance: Instance, disk_info: Any,
                         network_info: list[VIF], image_meta: Any, resize_instance: bool, allocations: Any,
                         block_device_info: Any = None, power_on: bool = True) -> None:
        if power_on:
            self._start(instance, network_info)

    def finish_revert_migration(self, context: RequestContext, instance: Instance, network_info: list[VIF],
                                migration: Any, block_device_info: Any = None, power_on: bool = True) -> None:
        if power_on:
            self._start(instance, network_info)

    def check_instance_shared_storage_local(self, context: RequestContext, instance: Instance) -> None:
        """With nothing to check, Nova takes the disk as shared, and a revert keeps it."""
