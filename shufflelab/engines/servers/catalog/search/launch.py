"""Start Elasticsearch's server as its own launcher would.

That launcher is a script and three more JVMs, which take two seconds to work out what is written
here. The format is that of the pinned version's `ServerArgs`, so check it when the pin changes.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from shufflelab.engines.java import JVM, java_home

Setting = str | Sequence[str]

_ENTITLED = "java.logging,java.net.http,java.naming,jdk.net,jdk.zipfs,jdk.management.agent"
_AS_ELASTIC_SETS_THEM = (
    *("-Xss1m", "-XX:-OmitStackTraceInFastThrow", "-XX:+ExitOnOutOfMemoryError"),
    *("-Djava.awt.headless=true", "-Dfile.encoding=UTF-8", "-Djava.locale.providers=SPI,COMPAT"),
    *("-Des.networkaddress.cache.ttl=60", "-Des.networkaddress.cache.negative.ttl=10"),
    *("-Des.distribution.type=zip", "-Des.java.type=ES_JAVA_HOME", "-Djna.nosys=true"),
    *("-Dio.netty.noUnsafe=true", "-Dio.netty.noKeySetOptimization=true"),
    "-Dio.netty.recycler.maxCapacityPerThread=0",
    *("-Dlog4j.shutdownHookEnabled=false", "-Dlog4j2.disable.jmx=true"),
    "-Dlog4j2.formatMsgNoLookups=true",
    "-Dorg.apache.lucene.store.MMapDirectory.sharedArenaMaxPermits=1",
    "--enable-native-access=org.elasticsearch.nativeaccess,org.apache.lucene.core,ALL-UNNAMED",
    # The server attaches an agent to itself, which limits what each of its modules may do.
    *("-XX:+IgnoreUnrecognizedVMOptions", "-XX:+EnableDynamicAgentLoading"),  # not in Java 17
    "-Djdk.attach.allowAttachSelf=true",
    f"--add-exports=java.base/org.elasticsearch.entitlement.bridge=org.elasticsearch.entitlement,{_ENTITLED}",
    "--add-modules=jdk.net,jdk.management.agent,ALL-MODULE-PATH",
)
# Its version, no password, no file, no entries, and not closed.
_EMPTY_KEYSTORE = (7).to_bytes(4) + bytes(4)
_TEXT, _LIST = b"\x00", b"\x07"


def command(home: Path, options: Sequence[str]) -> list[str]:
    """What runs the server of the installation at `home`."""
    (bridge,) = home.glob("lib/entitlement-bridge/*.jar")
    return [
        *(str(java_home() / "bin" / "java"), *JVM, *_AS_ELASTIC_SETS_THEM, *options),
        *(f"-Des.path.home={home}", f"--patch-module=java.base={bridge}"),
        f"--module-path={home / 'lib'}",
        "--module=org.elasticsearch.server/org.elasticsearch.bootstrap.Elasticsearch",
    ]


def arguments(settings: Mapping[str, Setting], config: Path, logs: Path) -> bytes:
    """What the server reads from its standard input."""
    in_front = bytes(3)  # not as a daemon, not quietly, and with no file for its id
    secrets = _text("org.elasticsearch.common.settings.KeyStoreWrapper") + _EMPTY_KEYSTORE
    pairs = b"".join(_text(name) + _tagged(value) for name, value in settings.items())
    return in_front + secrets + _count(len(settings)) + pairs + _text(config) + _text(logs)


def _tagged(value: Setting) -> bytes:
    if isinstance(value, str):
        return _TEXT + _text(value)
    return _LIST + _count(len(value)) + b"".join(map(_tagged, value))


def _text(value: object) -> bytes:
    """The number of Java's characters, which have 16 bits, and then each one in UTF-8."""
    units = memoryview(str(value).encode("utf-16")).cast("H")[1:]
    return _count(len(units)) + "".join(map(chr, units)).encode(errors="surrogatepass")


def _count(number: int) -> bytes:
    """Seven bits in each byte, lowest first. The eighth says that more follow."""
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _count(number // 128)
