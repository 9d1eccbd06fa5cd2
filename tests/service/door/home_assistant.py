"""Run by Home Assistant's Python: its core, with the MQTT integration and one automation.

It is given a folder with automation.yaml, and the broker's port, user and password. It keeps
seen.json up to date: every entity's state, the images, and the notifications that were sent.
"""

import asyncio
import json
import logging
import sys
from pathlib import Path
from unittest.mock import AsyncMock, patch

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components.http.server import HomeAssistantHTTP
from homeassistant.components.image import async_get_image
from homeassistant.config import async_hass_config_yaml
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.exceptions import HomeAssistantError
from homeassistant.setup import async_setup_component


async def start(folder, port, user, password):
    """Its own start would add analytics, a marketplace and more that reach for the internet."""
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    await async_process_ha_core_config(hass, {})
    (folder / "configuration.yaml").write_text("automation: [!include automation.yaml]")
    config = await async_hass_config_yaml(hass)
    for integration in "homeassistant", "mqtt", "automation":
        assert await async_setup_component(hass, integration, config), integration
    await hass.async_start()

    flow = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
    answers = {"broker": "127.0.0.1", "port": int(port), "username": user, "password": password}
    answers["other_settings"] = {"set_client_cert": False, "set_ca_cert": "off"}
    for step in {"next_step_id": "broker"}, answers:
        flow = await hass.config_entries.flow.async_configure(flow["flow_id"], step)
    assert flow["type"] == "create_entry", flow
    return hass


async def report(folder, *broker):
    hass, notified = await start(folder, *broker), []
    hass.services.async_register("notify", "notify", lambda call: notified.append(dict(call.data)))
    while True:
        states = {x.entity_id: {**x.attributes, "state": x.state} for x in hass.states.async_all()}
        for id in hass.states.async_entity_ids("image"):
            try:
                states[id]["start"] = (await async_get_image(hass, id)).content[:3].hex()
            except HomeAssistantError:
                states[id]["start"] = None
        draft = folder / "draft.json"
        draft.write_text(json.dumps({"states": states, "notified": notified}, default=str))
        draft.replace(folder / "seen.json")
        await asyncio.sleep(0.1)


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    # It listens nowhere, and does not look for this machine's address.
    with (
        patch.multiple(HomeAssistantHTTP, async_bind=AsyncMock(), start=AsyncMock()),
        patch("homeassistant.components.network.util.async_get_source_ip", lambda _: "127.0.0.1"),
    ):
        asyncio.run(report(Path(sys.argv[1]), *sys.argv[2:]))
