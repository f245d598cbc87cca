"""A real S3-compatible server on loopback: SeaweedFS, from conda-forge."""

import json
import secrets
from contextlib import suppress

import httpx

from watchnext.errors import Unavailable
from watchnext.settings import Settings
from watchnext.shelf import open_shelf
from watchnext_cli.servers.conda import conda_prefix
from watchnext_cli.servers.ports import LOOPBACK, free_port
from watchnext_cli.servers.process import Server


class S3Server(Server):
    def __init__(self, folder):
        key_id, secret = secrets.token_hex(8), secrets.token_hex(16)
        keys = [{"accessKey": key_id, "secretKey": secret}]
        identity = {"name": "site", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = ("master", "volume", "filer", "s3")
        self._options = options = {
            f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")
        }
        options |= {"dir": folder, "ip": LOOPBACK, "ip.bind": LOOPBACK, "master.telemetry": "false"}
        options |= {"s3": "true", "s3.config": folder / "s3.json", "s3.port.iceberg": 0}
        options |= {"master.volumeSizeLimitMB": 64, "volume.max": 30, "volume.minFreeSpace": 0}
        options |= {"master.raftHashicorp": "true", "master.electionTimeout": "1s"}
        self.settings = {"s3": "s3://videos/site", "s3_endpoint": f"http://{LOOPBACK}:{options['s3.port']}"}
        self.settings |= {"s3_key_id": key_id, "s3_secret": secret}
        words = [f"-{name}={value}" for name, value in options.items()]
        super().__init__(
            "seaweedfs", [conda_prefix("seaweedfs") / "bin/weed", "server", *words], log=folder / "log"
        )

    def answers(self):
        with suppress(httpx.TransportError, Unavailable):
            httpx.post(f"http://{LOOPBACK}:{self._options['filer.port']}/buckets/videos/", trust_env=False)
            open_shelf(Settings(**self.settings), "probe").write("probe", b"up")
            return True
        return False

    def stop(self):
        self.kill()  # it would drain for ten seconds
