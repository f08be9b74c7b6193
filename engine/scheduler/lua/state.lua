-- The task board's state, and the helpers that every script starts with.
--
-- All but the queues and the tickets is one small document, read here and written by save().
-- ../board_state.py declares its fields.

local STATE = 'board:state'
local EVENT_LIMIT, EVENT_VERSION = 500000, 1 -- as in engine/core/events
local ANYWHERE = '' -- the queue of the tasks that prefer no slot

local request = cjson.decode(ARGV[1])
local now = request.now
if not now then
  local time = redis.call('TIME')
  now = time[1] + time[2] / 1e6
end

local stored = redis.call('GET', STATE)
local state = stored and cmsgpack.unpack(stored) or {slots = {}, apps = {}, pools = {}, sets = {}, spent = {}, time = now}
local slots, apps, pools, sets = state.slots, state.apps, state.pools, state.sets

-- Charge the time since the last script to whoever was running, and count them.
local elapsed = math.max(0, now - state.time)
local running = {pool = {}, app = {}}

local function count_running(set, change)
  running.pool[set.pool] = (running.pool[set.pool] or 0) + change
  running.app[set.app] = (running.app[set.app] or 0) + change
end

for _, slot in pairs(slots) do
  local set = slot.task and sets[slot.task.set]
  if set then
    local pool = pools[set.pool]
    pool.used = pool.used + elapsed / pool.weight
    set.used = set.used + elapsed
    state.spent[set.pool] = (state.spent[set.pool] or 0) + elapsed
    count_running(set, 1)
  end
end

-- Somebody beats several times a second. If nobody did, Redis or the machine stood still, and nobody is late.
if elapsed > 1 then
  for _, slot in pairs(slots) do slot.expires = slot.expires + elapsed end
  for _, app in pairs(apps) do app.expires = app.expires + elapsed end
end
state.time = now

local function queue_key(set_id, home) return 'board:queue:' .. set_id .. ':' .. home end
local function ticket_key(set_id) return 'board:ticket:' .. set_id end

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  table.sort(keys)
  return keys
end

local function record_json(events)
  redis.call('XADD', 'events', 'MAXLEN', '~', EVENT_LIMIT, '*', 'json', events)
end

-- engine/core/events/cluster.py declares the events.
local function record(app, event)
  if app and apps[app].unrecorded then return end
  event.time = now
  record_json(cjson.encode({version = EVENT_VERSION, application = app or cjson.null, events = {event}}))
end

local function task_event(kind, slot_name, task)
  return {
    type = kind, slot = slot_name, stage = task.stage, stage_attempt = task.stage_attempt, pool = task.pool,
    partition = task.partition, attempt = task.attempt, locality = task.locality,
    queued = task.queued, started = task.started,
  }
end

-- Tell history and the driver how an attempt ended.
local function end_task(slot_name, task, outcome, payload, details)
  if not apps[task.app] then return end
  local event = task_event('task_ended', slot_name, task)
  event.outcome, event.details = outcome, details
  record(task.app, event)
  local message = cjson.encode({'AttemptEnded', { -- engine/core/messages/inbox.py declares it
    outcome = outcome, task_set = task.number, partition = task.partition, attempt = task.attempt,
    seconds = now - task.started, slot = slot_name,
  }})
  -- pcall, because the application owns this key and may have spoilt it.
  redis.pcall('RPUSH', 'app:' .. task.app .. ':inbox', message .. '\n' .. payload)
end

local function drop_set(set_id)
  for home in pairs(sets[set_id].queues) do redis.call('UNLINK', queue_key(set_id, home)) end
  redis.call('UNLINK', ticket_key(set_id))
  sets[set_id] = nil
end

local function drop_app(app_id)
  for set_id, set in pairs(sets) do
    if set.app == app_id then drop_set(set_id) end
  end
  apps[app_id] = nil
end

local function each_held_task(slot, visit)
  if slot.task then visit(slot.task) end
  for _, task in ipairs(slot.suspended) do visit(task) end
end

local function drop_slot(name, reason)
  if slots[name].doomed then reason = 'staff killed its slot' end
  each_held_task(slots[name], function(task) end_task(name, task, 'lost', reason, {error = reason}) end)
  slots[name] = nil
  record(nil, {type = 'slot_left', slot = name, reason = reason})
end

-- Any call from a slot renews its lease. One that was given up for dead joins again, with nothing.
local function renew_slot()
  if not slots[request.slot] then
    slots[request.slot] = {mode = 'idle', host = request.host, suspended = {}}
    record(nil, {type = 'slot_joined', slot = request.slot, host = request.host})
  end
  slots[request.slot].expires = now + request.lease
  return slots[request.slot]
end

-- Forget the task sets and pools that have nothing left to do, and write the state back.
local function save()
  local held, least_used = {}, math.huge
  for _, slot in pairs(slots) do
    each_held_task(slot, function(task) held[task.set] = true end)
  end
  local active = {}
  for set_id, set in pairs(sets) do
    if set.waiting == 0 and not held[set_id] then
      drop_set(set_id)
    else
      active[set.pool] = true
      least_used = math.min(least_used, pools[set.pool].used)
    end
  end
  for name, pool in pairs(pools) do -- an idle pool is remembered only while it has had more than its share
    if not active[name] and pool.used <= least_used then pools[name] = nil end
  end
  redis.call('SET', STATE, cmsgpack.pack(state))
end
