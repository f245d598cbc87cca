#!lua flags=allow-oom
-- Applies a Refresh. It may run at maxmemory, since folding rows is what frees memory.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return -1 end
local turn_key, turn, next_turn, dirty, row_prefix, top_prefix = unpack(ARGV, 2, 7)
local videos, read_ends, row_ends, rows, top_ends, tops = unpack(ARGV, 8, 13)
if (redis.call('GET', turn_key) or '') ~= turn then return 0 end
redis.call('MSET', turn_key, next_turn, ARGV[14], next_turn)

local function put(key, value)
  if value == '' then redis.call('DEL', key) else redis.call('SET', key, value) end
end

local read_start, row_start, top_start = 0, 0, 0
for index = 0, #videos / 4 - 1 do
  local name = string.format('%d', (struct.unpack('<i4', videos, 4 * index + 1)))
  local read_end = struct.unpack('<i8', read_ends, 8 * index + 1)
  local row_end = struct.unpack('<i8', row_ends, 8 * index + 1)
  local top_end = struct.unpack('<i8', top_ends, 8 * index + 1)
  local key = row_prefix .. name
  local tail = redis.call('GETRANGE', key, string.format('%d', read_end - read_start), '-1')
  put(key, string.sub(rows, row_start + 1, row_end) .. tail)
  put(top_prefix .. name, string.sub(tops, top_start + 1, top_end))
  if tail == '' then redis.call('ZREM', dirty, name) end
  read_start, row_start, top_start = read_end, row_end, top_end
end
return 1
