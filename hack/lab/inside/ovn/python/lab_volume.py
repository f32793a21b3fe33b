"""A Cinder driver that stores nothing: volumes exist only in Cinder's database."""

from typing import Any

from cinder.volume import driver


class Driver(driver.VolumeDriver):
    VERSION = "1.0"

    def _nothing(self, *args: Any, **kwargs: Any) -> None:
        pass

    check_for_setup_error = _nothing
    create_volume = create_cloned_volume = extend_volume = delete_volume = _nothing
    create_snapshot = create_volume_from_snapshot = revert_to_snapshot = delete_snapshot = _nothing
    create_export = ensure_export = remove_export = terminate_connection = _nothing

    # Claiming a clone spares Cinder from downloading the image.
    def clone_image(self, context: Any, volume: Any, image_location: Any, image_meta: Any,
                    image_service: Any) -> tuple[None, bool]:
        return None, True

    def retype(self, context: Any, volume: Any, new_type: Any, diff: Any, host: Any) -> bool:
        return True

    def initialize_connection(self, volume: Any, connector: Any, **kwargs: Any) -> dict[str, Any]:
        return {"driver_volume_type": "lab", "data": {}}

    def _update_volume_stats(self) -> None:
        self._stats = {
            "volume_backend_name": "lab", "vendor_name": "lab", "driver_version": self.VERSION,
            "storage_protocol": "lab", "multiattach": True, "reserved_percentage": 0,
            "total_capacity_gb": 1000000, "free_capacity_gb": 1000000}
