#!lua
-- Applies a Write. Scripts do not roll back, so every check comes before the first change.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return -1 end
local prefix, feed, feed_end, row_prefix, dirty_prefix = unpack(ARGV, 2, 6)
local news, trim_to, shards, videos, ends, data = unpack(ARGV, 7, 12)
local values_at = 16 + 2 * ARGV[13]
local settled_at = values_at + 2 * ARGV[14]

for at = 16, values_at - 1, 2 do
  if redis.call('GETRANGE', prefix .. ARGV[at], '0', '7') ~= ARGV[at + 1] then return 0 end
end

for at = values_at, settled_at - 1, 2 do
  if ARGV[at + 1] == '' then
    redis.call('DEL', prefix .. ARGV[at])
  else
    redis.call('SET', prefix .. ARGV[at], ARGV[at + 1])
  end
end

for at = settled_at, settled_at + 2 * ARGV[15] - 1, 2 do
  local newest = redis.call('GETRANGE', prefix .. ARGV[at], '0', '7')
  if newest ~= '' and struct.unpack('<i8', newest) < tonumber(ARGV[at + 1]) then
    redis.call('DEL', prefix .. ARGV[at])
  end
end

local dirty, start = {}, 0
shards = tonumber(shards)
for shard = 0, shards - 1 do dirty[shard] = dirty_prefix .. shard end
for index = 0, #videos / 4 - 1 do
  local video = struct.unpack('<i4', videos, 4 * index + 1)
  local stop = struct.unpack('<i8', ends, 8 * index + 1)
  local name = string.format('%d', video)
  local length = redis.call('APPEND', row_prefix .. name, string.sub(data, start + 1, stop))
  -- Change counts for more in a short row, or under load a new video would wait behind the hits for ever.
  local urgency = 1 + 1000 * (stop - start) / length ^ 0.75
  redis.call('ZINCRBY', dirty[video % shards], string.format('%d', urgency), name)
  start = stop
end

if news ~= '' then
  redis.call('XADD', feed, string.format('%d-0', redis.call('INCR', feed_end)), '', news)
end
if trim_to ~= '0' then redis.call('XTRIM', feed, 'MINID', trim_to .. '-1') end
return 1
