"""Reads [kind, texts] as JSON, and prints what systemd's own parsers make of each text: null if it is refused.

The library's interface is private. These signatures and flags are those of systemd 252.
"""
import ctypes as c, json, os, sys

systemd = c.CDLL(sys.argv[1])
systemd.log_set_max_level(0)
path = os.path.join(sys.argv[2], "input").encode()
descriptor = os.open(path, os.O_WRONLY | os.O_CREAT)
RELAX, CUNESCAPE, UNESCAPE_RELAX, UNQUOTE = 1, 2, 4, 32


def save(text):
    os.ftruncate(descriptor, os.pwrite(descriptor, text, 0))


def strings(vector):
    result = []
    while vector and vector[len(result)] is not None:
        result.append(vector[len(result)].decode(errors="replace"))
    return result


def env(text):
    save(text)
    vector = c.POINTER(c.c_char_p)()
    if systemd.load_env_file_pairs(None, path, c.byref(vector)) < 0:
        return None
    pairs = strings(vector)
    return dict(zip(pairs[::2], pairs[1::2]))


def words(text, flags):
    vector = c.POINTER(c.c_char_p)()
    return None if systemd.strv_split_full(c.byref(vector), text, b" \t\n\r", flags) < 0 else strings(vector)


directives = []


@c.CFUNCTYPE(c.c_int, c.c_char_p, c.c_char_p, c.c_uint, c.c_char_p, c.c_uint, c.c_char_p, c.c_int, c.c_char_p)
def record(unit, file, line, section, section_line, key, kind, value):
    directives.append({"section": (section or b"").decode(), "key": key.decode(), "value": value.decode()})
    return 0


@c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_char_p, c.c_char_p, *[c.POINTER(c.c_void_p)] * 3)
def lookup(table, section, key, parser, kind, data):
    parser[0] = c.cast(record, c.c_void_p).value
    return 1


def unit(text):
    save(text)
    directives.clear()
    return None if systemd.config_parse(None, path, None, None, lookup, None, 0, None, None) < 0 else list(directives)


readers = {
    "env": env,
    "unit": unit,
    "variable words": lambda text: words(text, RELAX | UNQUOTE),
    "unit words": lambda text: words(text, UNQUOTE | CUNESCAPE | UNESCAPE_RELAX),
}
kind, texts = json.load(sys.stdin)
json.dump([readers[kind](text.encode()) for text in texts], sys.stdout)
