#!lua
-- Notes a record's changes under their viewers until the processor applies it. A pending value is
-- the newest offset in it, then lines of changes.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return -1 end
local prefix, offset, max_bytes = ARGV[2], tonumber(ARGV[4]), tonumber(ARGV[5])
local applied = redis.call('GET', prefix .. ARGV[3])
if applied and struct.unpack('<i8', applied) > offset then return 1 end

local packed = struct.pack('<i8', offset)
for at = 6, #ARGV, 2 do
  local key, line = prefix .. ARGV[at], ARGV[at + 1]
  if not redis.call('SET', key, packed .. line, 'NX') then
    if struct.unpack('<i8', redis.call('GETRANGE', key, '0', '7')) < offset then
      redis.call('SETRANGE', key, '0', packed)
    end
    if redis.call('APPEND', key, line) > 2 * max_bytes then
      local all = redis.call('GET', key)
      redis.call('SET', key, string.sub(all, 1, 8) .. string.sub(all, string.find(all, '\n', -max_bytes, true) + 1))
    end
  end
end
return 1
