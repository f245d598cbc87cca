"""Kafka and Redis that want TLS and a password."""

import secrets

import trustme
from cryptography.hazmat.primitives import serialization

from watchnext_cli.servers.java import run_java
from watchnext_cli.servers.kafka import CLUSTER_ID, KafkaServer
from watchnext_cli.servers.ports import LOOPBACK, free_port
from watchnext_cli.servers.redis import RedisServer


def certify(folder):
    """The paths of a new authority's certificate, and of the key and certificate that it gave loopback."""
    authority = trustme.CA()
    issued = authority.issue_cert(LOOPBACK)
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    authority.cert_pem.write_to_path(folder / "ca.pem")
    (folder / "server.pem").write_bytes(key + issued.cert_chain_pems[0].bytes())
    return folder / "ca.pem", folder / "server.pem"


class SecuredRedis(RedisServer):
    def __init__(self, folder, ca_file, pem_file):
        super().__init__(folder)
        port, self.password = free_port(), secrets.token_hex(12)
        options = {"port": 0, "tls-port": port, "tls-cert-file": pem_file, "tls-key-file": pem_file}
        options |= {"tls-auth-clients": "no", "requirepass": self.password}
        self.command += [str(word) for name, value in options.items() for word in (f"--{name}", value)]
        self.url = f"rediss://:{self.password}@{LOOPBACK}:{port}?ssl_ca_certs={ca_file}"


class SecuredKafka(KafkaServer):
    """`settings` lead to a second listener. The plain one stays, for the broker's own use."""

    def __init__(self, folder, ca_file, pem_file):
        super().__init__(folder)
        address, self.password = f"{LOOPBACK}:{free_port()}", secrets.token_hex(12)
        for name in ("listeners", "advertised.listeners"):
            self.properties[name] += f",SECURE://{address}"
        module = "org.apache.kafka.common.security"
        plain = f'{module}.plain.PlainLoginModule required user_site="{self.password}";'
        self.properties |= {
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": pem_file,
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.secure.plain.sasl.jaas.config": plain,
            "listener.name.secure.scram-sha-512.sasl.jaas.config": f"{module}.scram.ScramLoginModule required;",
        }
        self.settings = {"kafka": address, "kafka_protocol": "SASL_SSL", "kafka_ca_file": ca_file}
        self.settings |= {
            "kafka_mechanism": "SCRAM-SHA-512",
            "kafka_username": "site",
            "kafka_password": self.password,
        }

    def launch(self):
        self._file.write_text("".join(f"{name}={value}\n" for name, value in self.properties.items()))
        user = "--add-scram", f"SCRAM-SHA-512=[name=site,password={self.password}]"
        run_java(
            *self._options, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", self._file, *user
        )
        super().launch()
