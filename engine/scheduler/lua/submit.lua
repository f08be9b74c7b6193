-- A driver's supervisor adds tasks to a task set, which exists for as long as any of them is waiting or running.

local function find_pool()
  -- Staff may have renamed the pool since the application started.
  local name = request.pool_id and redis.call('HGET', 'board:pool_names', request.pool_id) or request.pool
  if pools.get(name) then return pools.get(name) end
  local configured = redis.call('HGET', 'board:pools', name)
  local given = configured and cjson.decode(configured) or {weight = 1, min_share = 0, mode = request.mode}
  return pools.put(name, {
    name = name, weight = given.weight, min_share = given.min_share, mode = given.mode,
    used = 0, spent = 0, charged = now, sets = 0, asking = 0, running = 0, suspended = 0, places = {},
  })
end

-- It starts level with the one in its pool that has had least.
local function new_set(set_id, pool)
  local asking, other = first_set(asking_sets_of(pool), used_by), first_set(other_sets_of(pool), used_by)
  pool.sets, totals.sets, totals.sets_made = pool.sets + 1, totals.sets + 1, totals.sets_made + 1
  local set = {
    id = set_id, serial = totals.sets_made, member = set_member(request.order, set_id), app = request.app,
    number = request.number, stage = request.stage, stage_attempt = request.stage_attempt, pool = pool.name,
    order = request.order, used = math.min(asking or other or 0, other or asking or 0), charged = now,
    waiting = 0, preferring = 0, wanted = 0, running = 0, suspended = 0, places = {},
    queued = now, host_from = now + request.locality_wait, anywhere_from = now + 2 * request.locality_wait,
  }
  redis.call('SET', ticket_key(set), payloads[2])
  redis.call('SADD', sets_of_app(set.app), set_id)
  return sets.put(set_id, set)
end

-- payloads[2] is the ticket from which runners get the stage's code, and payloads[3] the driver's events so far.
function actions.submit()
  local set_id = request.app .. ':' .. request.number
  local set = sets.get(set_id)
  if not apps.get(request.app) then return false end
  if not set and redis.call('SCARD', sets_of_app(request.app)) >= request.set_limit then return false end
  if payloads[3] ~= '' then record_json(payloads[3]) end

  local pool = set and pools.get(set.pool) or find_pool()
  wake_pool(pool)
  set = set or new_set(set_id, pool)

  local preferred = {}
  for slot_name, queue in pairs(request.queues) do
    local slot = slots.get(slot_name)
    redis.call('RPUSH', queue_key(set, slot and home_of(slot) or ANYWHERE), unpack(queue.runs))
    set.waiting = set.waiting + queue.tasks
    if slot then
      redis.call('ZADD', homes_key(set), 0, home_of(slot))
      set.preferring = set.preferring + queue.tasks
      table.insert(preferred, slot_name)
    end
  end
  count_tasks(set, 0, 0) -- which puts it and its pool in their places
  if set.waiting + set.running + set.suspended == 0 then drop_set(set) end

  return offer_work(set.wanted > 0 and preferred or {})
end
