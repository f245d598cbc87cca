#!lua flags=allow-oom
-- Returns the head: "format generation run_id". It changes when Redis restarts, and so may have
-- rewound. A new generation is a new, empty key prefix; the old one is listed for deletion.
local head_key, retired_key = KEYS[1], KEYS[2]
local format, spare_generation, rebuild = ARGV[1], ARGV[2], ARGV[3] == '1'

local old = redis.call('GET', head_key) or ''
local old_format, generation = string.match(old, '^(%S+) (%S+) ')
if rebuild or old_format ~= format then
  if generation then redis.call('SADD', retired_key, generation) end
  generation = spare_generation
end
local head = format .. ' ' .. generation .. ' ' .. string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
if head ~= old then redis.call('SET', head_key, head) end
return head
