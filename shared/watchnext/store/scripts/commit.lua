#!lua
-- Applies a Write. Scripts do not roll back, so every check comes before the first change.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return -1 end

-- The arguments are runs of (key, value) pairs, each after its length.
local read = 1
local function next_run()
  local first = read + 2
  read = read + 1 + 2 * ARGV[read + 1]
  return first, read
end

local first, last = next_run() -- expected stamps
for at = first, last, 2 do
  if redis.call('GETRANGE', ARGV[at], '0', '7') ~= ARGV[at + 1] then return 0 end
end

first, last = next_run() -- values
for at = first, last, 2 do
  if ARGV[at + 1] == '' then redis.call('DEL', ARGV[at]) else redis.call('SET', ARGV[at], ARGV[at + 1]) end
end

first, last = next_run() -- pending changes that are settled
for at = first, last, 2 do
  local newest = redis.call('GETRANGE', ARGV[at], '0', '7')
  if newest ~= '' and struct.unpack('<i8', newest) < tonumber(ARGV[at + 1]) then redis.call('DEL', ARGV[at]) end
end

first, last = next_run() -- streams' entries
for at = first, last, 2 do
  redis.call('XADD', ARGV[at], string.format('%d-0', redis.call('INCR', ARGV[at] .. '-end')), '', ARGV[at + 1])
end

first, last = next_run() -- trims
for at = first, last, 2 do
  redis.call('XTRIM', ARGV[at], 'MINID', ARGV[at + 1] .. '-1')
end
return 1
