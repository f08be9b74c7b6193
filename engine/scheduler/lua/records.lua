-- How the task board keeps its state, so that a call touches only the part that it needs.
--
-- Each slot, application, task set and pool is a record in a hash. ../board_state.py declares their fields.
-- Whatever must be found in some order is also listed in a sorted set, which we call an index.

local actions = {} -- what a call may ask for. The later files add to it.

-- These are set afresh for each call.
local request, payloads, now, lease_clock, totals

-- A record is read when it is first asked for, and save() writes back those that have changed.
local function record_table(key)
  local self, records, stored = {}, {}, {}

  local function load(name, packed)
    stored[name] = packed
    records[name] = packed and cmsgpack.unpack(packed) or nil
  end

  function self.get(name)
    if stored[name] == nil then load(name, redis.call('HGET', key, name)) end
    return records[name]
  end

  -- nil removes it.
  function self.put(name, record)
    self.get(name)
    records[name] = record
    return record
  end

  function self.all()
    local fields = redis.call('HGETALL', key)
    for index = 1, #fields, 2 do
      if stored[fields[index]] == nil then load(fields[index], fields[index + 1]) end
    end
    return records
  end

  function self.save()
    for name, before in pairs(stored) do
      local after = records[name] and cmsgpack.pack(records[name])
      if after and after ~= before then
        redis.call('HSET', key, name, after)
      elseif before and not after then
        redis.call('HDEL', key, name)
      end
    end
  end

  function self.forget() records, stored = {}, {} end

  return self
end

local slots, apps = record_table('board:slots'), record_table('board:apps')
local sets, pools = record_table('board:task_sets'), record_table('board:pool_states')

local function read_totals()
  local stored = redis.call('GET', 'board:totals')
  totals = stored and cmsgpack.unpack(stored)
    or {time = now, stood_still = 0, waiting = 0, sets = 0, sets_made = 0, working_slots = 0, most_used = 0}
  -- Somebody beats several times a second. If nobody did, Redis or the machine stood still, and nobody is late.
  if now - totals.time > 1.5 then totals.stood_still = totals.stood_still + now - totals.time end
  totals.time = now
  lease_clock = now - totals.stood_still
end

-- Every call comes here. Its first argument is the request, as JSON. The others are passed on unread.
local function answer(_, arguments)
  request, payloads = cjson.decode(arguments[1]), arguments
  now = request.now
  if not now then
    local time = redis.call('TIME')
    now = time[1] + time[2] / 1e6
  end
  local tables = {slots, apps, sets, pools}
  for _, records in ipairs(tables) do records.forget() end
  read_totals()
  local reply = actions[request.action]()
  for _, records in ipairs(tables) do records.save() end
  redis.call('SET', 'board:totals', cmsgpack.pack(totals))
  return reply
end

-- List a record in an index with this score or, without one, take it out. True if that is a change.
local function place(record, index, member, score)
  score = score or nil
  if record.places[index] == score then return false end
  record.places[index] = score
  if score then redis.call('ZADD', index, score, member) else redis.call('ZREM', index, member) end
  return true
end

local function remove_from_indexes(record, member)
  for index in pairs(record.places) do place(record, index, member, nil) end
end

-- The first members of an index whose scores are at most `score`.
local function due(index, score, count) return redis.call('ZRANGE', index, '-inf', score, 'BYSCORE', 'LIMIT', 0, count) end
