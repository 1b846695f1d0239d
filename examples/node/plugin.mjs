// The go-plugin handshake and the one gRPC stream of renderer.proto, on Node's own http2.

import http2 from "node:http2";
import path from "node:path";

export const PROTOCOL_VERSION = 9;

/**
 * @typedef {object} Host
 * @property {(method: string, params?: object) => Promise<any>} call Calls a method of the host.
 * @property {(method: string, params: object) => void} notify Sends a message that has no reply.
 */

/**
 * Runs a renderer until its stream ends, and then exits the process.
 * @param {(host: Host) => (method: string, params: any) => void} connect Returns what hears
 *   the host's events, of which the first is renderer.launch.
 */
export function serve(connect) {
  const folder = process.env.PLUGIN_UNIX_SOCKET_DIR;
  if (process.env.BERTH_PLUGIN !== "renderer" || !folder) {
    console.error(`This is a Berth renderer, which berth launches:\n\n\tberth -r ${process.argv[1]}`);
    process.exit(2);
  }
  process.on("SIGINT", () => {}); // berth gets it too, and sends renderer.shutdown

  const server = http2.createServer();
  server.on("stream", (stream, headers) => {
    const grpc = { ":status": 200, "content-type": "application/grpc" };
    stream.on("error", () => {}); // "close" follows
    if (headers[":path"] === "/berth.v9.Renderer/Connect") {
      stream.respond(grpc);
      stream.on("close", () => process.exit(0));
      converse(stream, connect);
    } else if (headers[":path"] === "/plugin.GRPCController/Shutdown") {
      process.exit(0);
    } else {
      stream.respond({ ...grpc, "grpc-status": 12 }, { endStream: true }); // unimplemented
    }
  });
  const socket = path.join(folder, "renderer");
  server.listen(socket, () => console.log(`1|${PROTOCOL_VERSION}|unix|${socket}|grpc`));
}

/**
 * Speaks JSON-RPC on the stream.
 * @param {http2.ServerHttp2Stream} stream
 * @param {Parameters<typeof serve>[0]} connect
 */
function converse(stream, connect) {
  /** @type {Map<number, {resolve: Function, reject: Function}>} */
  const waiting = new Map();
  let lastId = 0;
  /** @param {object} message */
  const send = (message) => stream.write(encode(JSON.stringify({ jsonrpc: "2.0", ...message })));
  const hear = connect({
    notify: (method, params) => send({ method, params }),
    call: (method, params = {}) =>
      new Promise((resolve, reject) => {
        waiting.set(++lastId, { resolve, reject });
        send({ id: lastId, method, params });
      }),
  });
  stream.on("data", decoder((frame) => {
    const { id, method, params, result, error } = JSON.parse(frame);
    if (method) return hear(method, params ?? {});
    const call = waiting.get(id);
    waiting.delete(id);
    if (error) call?.reject(new Error(error.message));
    else call?.resolve(result);
  }));
}

// A gRPC message is a zero byte, a length of four bytes, and here a protobuf BytesValue:
// the tag 0x0a, the frame's length as a varint, and the frame.
const HEADER = 5;

/** @param {string} frame */
function encode(frame) {
  const body = Buffer.from(frame);
  const prefix = [0x0a];
  for (let n = body.length; n > 0; n >>>= 7) prefix.push(n > 0x7f ? (n & 0x7f) | 0x80 : n);
  const message = Buffer.concat([Buffer.alloc(HEADER), Buffer.from(prefix), body]);
  message.writeUInt32BE(message.length - HEADER, 1);
  return message;
}

/**
 * Returns a function that takes the stream's chunks, and hands each whole frame on.
 * @param {(frame: string) => void} onFrame
 */
function decoder(onFrame) {
  /** @type {Buffer[]} */
  let chunks = [];
  let have = 0;
  let need = HEADER; // chunks are joined only once they hold this much
  return (/** @type {Buffer} */ chunk) => {
    chunks.push(chunk);
    if ((have += chunk.length) < need) return;
    let rest = Buffer.concat(chunks);
    while (rest.length >= (need = HEADER + (rest.length >= HEADER ? rest.readUInt32BE(1) : 0))) {
      let start = HEADER + 1;
      while (rest[start++] & 0x80);
      onFrame(rest.toString("utf8", start, need));
      rest = rest.subarray(need);
    }
    [chunks, have] = [[rest], rest.length];
  };
}
