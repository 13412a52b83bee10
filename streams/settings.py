"""Where data is kept, and how Kafka is reached."""

from pathlib import Path
from typing import Literal, Self

from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, Field, FilePath, SecretStr, model_validator


class BaseGroup(BaseModel):
    """Base of every group of settings. Field `x` is the variable `NEUTRALITY_X`."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, populate_by_name=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("neutrality-stream"))
    """The folder for the store, the caches and the local broker's data. Unset:
    `neutrality-stream` in the user's data folder, such as `~/.local/share`."""


class KafkaSettings(BaseGroup):
    brokers: str = ""
    """Your cluster, as `host:port,host:port`. Unset: the local broker."""
    kafka_port: int = Field(default=19092, ge=1, le=65535)
    """The local broker's port."""
    maven_url: str = ""
    """The Maven repository that the local broker's jars come from. Unset: Maven Central."""
    kafka_tls: bool | None = None
    """Whether to use TLS. Unset: yes, if a user or a certificate is set."""
    kafka_ca_file: FilePath | None = None
    """The authority that signed the brokers' certificates. Unset: the system's."""
    kafka_cert_file: FilePath | None = None
    """A PEM file with the client's certificate and key, for mutual TLS."""
    kafka_user: str = ""
    """The SASL user."""
    kafka_password: SecretStr = SecretStr("")
    """The SASL password."""
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    """The SASL mechanism."""
    topic_prefix: str = Field(default="", pattern=r"^[\w.-]*$")
    """Put before each topic and consumer group, so that installations can share a cluster."""
    partitions: int = Field(default=12, ge=1)
    """Partitions of each new topic, and so the most workers that an agent can use."""
    drain_seconds: float = Field(default=20, ge=0)
    """How long records in flight may take to finish, at a stop or a rebalance."""
    session_seconds: float = Field(default=10, ge=1)
    """How long Kafka waits for a silent worker before it hands its partitions to others."""
    stall_seconds: float = Field(default=600, gt=0)
    """How long an agent may have work and finish none before `/healthz` fails."""

    @model_validator(mode="after")
    def _check_security(self) -> Self:
        if bool(self.kafka_user) != bool(self.kafka_password.get_secret_value()):
            raise ValueError("set both NEUTRALITY_KAFKA_USER and NEUTRALITY_KAFKA_PASSWORD")
        if not self.brokers and (self.uses_tls or self.kafka_user):
            raise ValueError("TLS and SASL are for your own cluster: set NEUTRALITY_BROKERS too")
        return self

    @property
    def uses_tls(self) -> bool:
        implied = bool(self.kafka_user or self.kafka_ca_file or self.kafka_cert_file)
        return implied if self.kafka_tls is None else self.kafka_tls
