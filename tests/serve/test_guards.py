"""Who is answered, the limits, and starting and stopping."""

import signal
import subprocess
import time
import unittest

from harness import ENDLESS, LIMIT, MODEL, TSI, WEIGHTS, Server, environment, read_reply, wait_until


def refusal(*words, token=None):
    done = subprocess.run([TSI, "serve", *words], capture_output=True, text=True, env=environment(token), timeout=LIMIT)
    assert done.returncode == 2, done
    return done.stderr


def is_closed(connection):
    try:
        return connection.recv(1) == b""
    except ConnectionResetError:
        return True


def is_listening(server):
    try:
        server.socket().close()
    except ConnectionError:
        return False
    return True


class Access(unittest.TestCase):
    def test_without_a_token_foreign_hosts_and_origins_are_refused(self):
        with Server("--allow-host", "models.test") as server:
            own = f"127.0.0.1:{server.port}"
            statuses = {
                200: [(own, f"http://{own}"), ("localhost:1", None), ("[::1]:80", None), ("Models.test", None)],
                403: [(own, "null"), (own, "http://other.test"), (own, "http://127.0.0.1:1"), ("other.test", None)],
            }
            statuses[403] += [("localhost.other.test", None), ("127.0.0.1.test", None), ("192.0.2.1", None)]
            for status, cases in statuses.items():
                for host, origin in cases:
                    headers = {"Host": host} | ({"Origin": origin} if origin else {})
                    self.assertEqual(server.ask("/run", {"x": 1}, headers).status, status, headers)
                    self.assertEqual(server.ask("/metrics", None, headers).status, status, headers)

    def test_a_token(self):
        with Server(token="secret") as server:
            for given in ["", "Bearer", "Bearer ", "Bearer secre", "Bearer secretsecret", "Basic secret", "secret"]:
                reply = server.ask("/run", {"x": 1}, {"Authorization": given})
                self.assertEqual((reply.status, reply.headers["WWW-Authenticate"]), (401, "Bearer"), given)
            for path in ["/run", "/metrics", "/v2", "/v2/models/model", "/v2/health/../models/model"]:
                self.assertIn(server.ask(path).status, (401, 404), path)
            self.assertEqual([server.ask(path).status for path in ("/", "/v2/health/ready")], [200, 200])
            headers = {"Authorization": "bearer secret", "Host": "other.test"}
            self.assertEqual(server.ask("/run", {"x": 1}, headers).status, 200)

    def test_refusals_at_the_start(self):
        self.assertIn("TSI_TOKEN", refusal(MODEL, "--host", "0.0.0.0", "--port", "0"))
        self.assertIn("--no-auth", refusal(MODEL, "--no-auth", "--port", "0", token="secret"))
        self.assertIn("parameter 'weigths'", refusal(MODEL, "weigths=1", "--port", "0"))
        self.assertIn("absent.safetensors", refusal(MODEL, "w=absent.safetensors", "--port", "0"))
        self.assertIn("absent", refusal(MODEL, "--entry", "absent", "--port", "0"))
        self.assertIn("no option --examples", refusal(MODEL, "--examples", "x"))
        with Server() as server:
            self.assertIn("in use", refusal(MODEL, WEIGHTS, "--port", str(server.port)))


class Limits(unittest.TestCase):
    def test_size_and_nesting(self):
        with Server("--max-memory", "32M") as server:
            self.assertEqual(server.ask("/run", b"", {"Content-Length": str(2**40)}).status, 413)
            reply = server.ask("/run", iter([b" " * 2**16] * 20))
            self.assertEqual(reply.status, 413)
            self.assertIn(str(2**20), reply.json["error"])
            self.assertEqual(server.ask("/run/anything", b'{"x": ' + b"[" * 100_000).status, 400)
            self.assertIn(server.ask("/run", b'{"x": ' + b"[" * 2000 + b"]" * 2000 + b"}").status, (400, 422))
            self.assertEqual(server.ask("/run", {"x": 1}).status, 200)

    def test_an_example_that_cannot_fit_fails_alone(self):
        with Server("--max-memory", "32M") as server:
            sizes = [2**20, 2**40, 2**24, 8]
            connections = [server.send("/run/hoard", {"size": size, "turns": 20_000}) for size in sizes]
            self.assertEqual([read_reply(connection).status for connection in connections], [200, 507, 507, 200])

    def test_an_example_that_fits_only_alone_stops_no_others(self):
        with Server("--max-memory", "32M") as server:
            large = {"size": 6 * 2**20}
            endless = server.send("/run/hoard", large | {"size": 3 * 2**20, "turns": ENDLESS})
            wait_until(lambda: server.metric("tsi_memory_bytes") >= 12 * 2**20)
            crowded = server.send("/run/hoard", large)
            self.assertEqual(server.ask("/run", {"x": 1}).status, 200)
            self.assertEqual(read_reply(crowded).status, 503)
            endless.close()
            server.wait_for_running(0)
            self.assertEqual(server.ask("/run/hoard", large).json["result"], large["size"])

    def test_a_crowded_example_runs_once_there_is_room_without_a_lull(self):
        with Server("--max-memory", "32M") as server:
            endless = server.send("/run/spin", {"turns": ENDLESS})
            hoarding = server.send("/run/hoard", {"size": 3 * 2**20, "turns": ENDLESS})
            server.wait_for_running(2)
            wait_until(lambda: server.metric("tsi_memory_bytes") >= 12 * 2**20)
            started = server.metric("tsi_batches_total")
            crowded = server.send("/run/hoard", {"size": 6 * 2**20})
            wait_until(lambda: server.metric("tsi_batches_total") > started)
            wait_until(lambda: server.metric("tsi_running_examples") == 2)
            hoarding.close()
            self.assertEqual(read_reply(crowded).json, {"result": 6 * 2**20})
            endless.close()

    def test_replies_that_nobody_reads_are_bounded(self):
        with Server("--max-memory", "64M") as server:
            connections = [server.send("/run/repeat", {"count": 6 * 2**20}) for _ in range(12)]
            server.wait_for_running(0)
            self.assertLess(server.metric("tsi_buffered_bytes"), 30 * 2**20)
            self.assertLessEqual({read_reply(connection).status for connection in connections}, {200, 503})

    def test_a_timeout(self):
        with Server("--timeout", "0.2") as server:
            for entry, body in [("spin", {"turns": ENDLESS}), ("orbit", {"x": 0.3, "turns": ENDLESS})]:
                reply = server.ask(f"/run/{entry}", body)
                self.assertEqual(reply.status, 504)
                self.assertRegex(reply.json["error"], r"model.py:\d+:\d+: TimeoutError")

    def test_a_full_queue(self):
        with Server("--max-queue", "3") as server:
            connections = [server.send("/run/spin", {"turns": ENDLESS}) for _ in range(3)]
            server.wait_for_running(3)
            reply = server.ask("/run", {"x": 1, "padding": " " * 2**23})
            self.assertEqual((reply.status, reply.headers["Retry-After"]), (503, "1"))
            for connection in connections:
                connection.close()
            server.wait_for_running(0)
            self.assertEqual(server.ask("/run", {"x": 1}).status, 200)

    def test_idle_and_trickling_connections_are_closed(self):
        with Server("--idle-timeout", "1") as server:
            running = server.send("/run/spin", {"turns": ENDLESS})
            with server.socket() as idle, server.socket() as trickling:
                trickling.sendall(b"POST /run HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\n")
                with self.assertRaises(ConnectionError):
                    for _ in range(LIMIT * 20):
                        trickling.sendall(b" ")
                        time.sleep(0.05)
                self.assertTrue(is_closed(idle))
            self.assertEqual(server.metric("tsi_running_examples"), 1)
            running.close()

    def test_a_client_that_does_not_read_its_stream(self):
        with Server("--max-memory", "16M") as server:
            connection = server.send("/run/ticks", {"count": ENDLESS, "width": 1000})
            wait_until(lambda: server.metric("tsi_batches_total") == 1)
            server.wait_for_running(0)
            self.assertEqual(server.ask("/run", {"x": 1}).status, 200)
            name, data = read_reply(connection).events[-1]
            self.assertEqual(name, "error")
            self.assertIn("reads too slowly", data)
            connection.close()
            wait_until(lambda: server.metric("tsi_buffered_bytes") == 0)


class Stopping(unittest.TestCase):
    def test_sigterm_finishes_what_was_accepted(self):
        with Server() as server:
            endless = server.send("/run/spin", {"turns": ENDLESS})
            unfinished = server.send("/run/spin", b'{"turns"', {"Content-Length": "12"})
            kept = server.send("/run", {"x": 1})
            read_reply(kept)
            server.wait_for_running(1)
            server.process.send_signal(signal.SIGTERM)
            wait_until(lambda: not is_listening(server))
            kept.request("POST", "/run", b'{"x": 1}')
            self.assertEqual(read_reply(kept).status, 503)
            unfinished.send(b": 3}")
            self.assertEqual(read_reply(unfinished).json, {"result": 1})
            self.assertIsNone(server.process.poll())
            endless.close()
            self.assertEqual(server.process.wait(LIMIT), 0)
