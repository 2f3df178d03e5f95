-- Has wrk send each request of a file once, and print its rate and its 99th percentile as JSON.
-- In the file, each request follows a line with its length.

local ffi = require("ffi")
ffi.cdef("int getpid(void); int kill(int pid, int signal);")
local SIGINT = 2

local requests, sent = {}, -1

function init(args)
  local file = assert(io.open(args[1], "rb"))
  for length in file:lines() do
    requests[#requests + 1] = file:read(tonumber(length))
  end
end

function request()
  sent = sent + 1
  -- wrk asks for one request before it begins, only to check its form.
  if sent <= #requests then return requests[math.max(sent, 1)] end
  -- wrk runs for a time, not for a count. An interrupt makes it report early.
  if sent == #requests + 1 then ffi.C.kill(ffi.C.getpid(), SIGINT) end
  wrk.thread:stop()
  return ""
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"answered":%d,"failed":%d,"seconds":%f,"p99":%f}', summary.requests,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout,
    summary.duration / 1e6, latency:percentile(99) / 1e3))
end
