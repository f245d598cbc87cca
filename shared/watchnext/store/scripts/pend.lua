#!lua
-- Notes records' changes under their viewers until the processor applies them. A pending value is
-- the newest offset in it, then lines of changes.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return -1 end
local prefix, max_bytes = ARGV[2], tonumber(ARGV[3])

local function note(key, offset, line)
  local packed = struct.pack('<i8', offset)
  if redis.call('SET', key, packed .. line, 'NX') then return end
  if struct.unpack('<i8', redis.call('GETRANGE', key, '0', '7')) < offset then
    redis.call('SETRANGE', key, '0', packed)
  end
  if redis.call('APPEND', key, line) > 2 * max_bytes then
    local all = redis.call('GET', key)
    redis.call('SET', key, string.sub(all, 1, 8) .. string.sub(all, string.find(all, '\n', -max_bytes, true) + 1))
  end
end

-- For each record: its partition's offset key, its offset, and a counted run of (key, line) pairs.
local record = 4
while record < #ARGV do
  local applied, offset = redis.call('GET', prefix .. ARGV[record]), tonumber(ARGV[record + 1])
  local last = record + 2 + 2 * ARGV[record + 2]
  if not applied or struct.unpack('<i8', applied) <= offset then
    for at = record + 3, last, 2 do note(prefix .. ARGV[at], offset, ARGV[at + 1]) end
  end
  record = last + 1
end
return 1
