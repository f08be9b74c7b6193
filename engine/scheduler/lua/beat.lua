-- A worker or a driver's supervisor renews its lease, or a slot whose bell has rung asks for its orders.
-- Whoever beats also reaps those who did not. ../board.py declares the replies.

local REVIEWS_AT_ONCE = 16

-- Returns the applications that were dropped.
local function drop_expired()
  drop_expired_workers()
  local orphans = due(APP_LEASES, lease_clock, 4)
  for _, app_id in ipairs(orphans) do drop_app(app_id) end
  return orphans
end

-- Ring those of the worker's slots whose tasks have had their time slice, and must give way.
local function review_long_tasks()
  if totals.sets < 2 then return end
  for _, name in ipairs(due(busy_slots_of(request.worker), now, REVIEWS_AT_ONCE)) do
    local slot = slots.get(name)
    if must_give_way(slot) then ring(name, ORDERS) end
    slot.review_at = math.max(slot.task.since + request.time_slice, now + request.time_slice * 0.85)
    index_slot(slot)
  end
end

function actions.beat_worker()
  redis.call('ZADD', WORKER_LEASES, 'XX', lease_clock + request.lease, request.worker)
  for _, name in ipairs(request.silent) do drop_silent_slot(name) end
  local orphans = drop_expired()
  review_long_tasks()
  return cjson.encode({orphans = orphans, slots = redis.call('SCARD', slots_of(request.worker))})
end

function actions.beat_app()
  redis.call('ZADD', APP_LEASES, 'XX', lease_clock + request.lease, request.app)
  local orphans = drop_expired()
  return cjson.encode({orphans = orphans, alive = apps.get(request.app) ~= nil, offers = offer_work({})})
end

local function is_wanted(task) return task and set_of(task) and not task.killed end

function actions.orders()
  local slot = calling_slot()
  local ended_apps = {}
  for _, app_id in ipairs(request.apps) do
    if apps.get(app_id) then
      redis.call('SADD', slots_serving(app_id), slot.name)
    else
      table.insert(ended_apps, app_id)
    end
  end

  local still_wanted = {}
  for _, task in ipairs(slot.suspended) do
    if is_wanted(task) then table.insert(still_wanted, task) else end_task(slot, task, 'killed', '') end
  end
  slot.suspended = still_wanted
  index_slot(slot)

  local kill = not is_wanted(slot.task)
  return cjson.encode({
    ended_apps = ended_apps, suspended = still_wanted,
    kill = kill, suspend = not kill and must_give_way(slot), die = slot.doomed,
  })
end
