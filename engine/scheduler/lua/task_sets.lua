-- A task set's waiting tasks. They are in one queue for each slot that some of them prefer, and a common one.
--
-- An entry of a queue is a run of partitions: "FIRST COUNT ATTEMPT". A queue is named by its home: "HOST SLOT".

local ANYWHERE = '' -- the home of the tasks that prefer no slot
local APP_LEASES = 'board:app_leases'

local function queue_key(set, home) return 'board:queue:' .. set.id .. ':' .. home end
local function homes_key(set) return 'board:homes:' .. set.id end
local function ticket_key(set) return 'board:ticket:' .. set.id end
local function slots_serving(app_id) return 'board:slots_serving:' .. app_id end -- all that may have its runners
local function home_of(slot) return slot.host .. ' ' .. slot.name end

-- Nil if it has been cancelled, even if another has since taken its number.
local function set_of(task)
  local set = sets.get(task.set)
  return set and set.serial == task.serial and set or nil
end

-- The queue that this slot may take from, with the locality that its tasks then have. A task waits for its own slot,
-- then as long again for any slot of that host.
local function queue_for(set, slot)
  if set.preferring > 0 and redis.call('EXISTS', queue_key(set, home_of(slot))) == 1 then
    return home_of(slot), 'PROCESS_LOCAL'
  end
  if set.waiting > set.preferring then return ANYWHERE, 'NO_PREF' end
  local near = redis.call('ZRANGE', homes_key(set), '[' .. slot.host .. ' ', '(' .. slot.host .. '!', 'BYLEX', 'LIMIT', 0, 1)[1]
  local home = near or redis.call('ZRANGE', homes_key(set), 0, 0)[1]
  local preferred = slots.get(string.match(home, '%S+$'))
  if not preferred or preferred.draining or now >= (near and set.host_from or set.anywhere_from) then
    return home, near and 'NODE_LOCAL' or 'ANY'
  end
end

local function take_task(set, slot)
  local home, locality = queue_for(set, slot)
  local queue = queue_key(set, home)
  local partition, count, attempt = string.match(redis.call('LPOP', queue), '(%d+) (%d+) (%d+)')
  if count ~= '1' then
    redis.call('LPUSH', queue, string.format('%d %d %s', partition + 1, count - 1, attempt))
  elseif home ~= ANYWHERE and redis.call('EXISTS', queue) == 0 then
    redis.call('ZREM', homes_key(set), home)
  end
  set.waiting = set.waiting - 1
  if home ~= ANYWHERE then set.preferring = set.preferring - 1 end
  return {
    set = set.id, serial = set.serial, app = set.app, number = set.number, stage = set.stage,
    stage_attempt = set.stage_attempt, pool = set.pool, partition = tonumber(partition), attempt = tonumber(attempt),
    queued = set.queued, started = now, locality = locality,
  }
end

local function drop_set(set)
  set.waiting = 0
  count_tasks(set, -set.running, -set.suspended)
  for _, home in ipairs(redis.call('ZRANGE', homes_key(set), 0, -1)) do redis.call('UNLINK', queue_key(set, home)) end
  redis.call('UNLINK', queue_key(set, ANYWHERE), homes_key(set), ticket_key(set))
  redis.call('SREM', sets_of_app(set.app), set.id)
  remove_from_indexes(set, set.member)
  sets.put(set.id, nil)
  local pool = pools.get(set.pool)
  pool.sets, totals.sets = pool.sets - 1, totals.sets - 1
  refresh_pool(pool)
end

-- A slot no longer holds the task, which it was running or had suspended.
local function end_task(slot, task, outcome, payload, details)
  local set = set_of(task)
  if set then
    if task == slot.task then count_tasks(set, -1, 0) else count_tasks(set, 0, -1) end
    if set.waiting + set.running + set.suspended == 0 then drop_set(set) end
  end
  if task == slot.task then slot.task = nil end
  announce_end(slot.name, task, outcome, payload, details)
end

local function drop_app(app_id)
  for _, set_id in ipairs(redis.call('SMEMBERS', sets_of_app(app_id))) do drop_set(sets.get(set_id)) end
  for _, name in ipairs(redis.call('SMEMBERS', slots_serving(app_id))) do ring(name, ORDERS) end
  redis.call('UNLINK', slots_serving(app_id))
  redis.call('ZREM', APP_LEASES, app_id)
  apps.put(app_id, nil)
end
