-- Applications and slots coming and going, and cancellation.

function actions.open_app()
  apps.put(request.app, {cap = request.cap, running = 0, unrecorded = request.unrecorded or nil})
  redis.call('ZADD', APP_LEASES, lease_clock + request.lease, request.app)
end

local function each_task_of(app_id, visit)
  for _, name in ipairs(redis.call('SMEMBERS', slots_serving(app_id))) do
    local slot = slots.get(name)
    if slot then
      each_held_task(slot, function(task)
        if task.app == app_id then visit(slot, task) end
      end)
    end
  end
end

function actions.close_app()
  -- Record them now: once the application has gone, nothing of it is recorded.
  each_task_of(request.app, function(slot, task) announce_end(slot.name, task, 'killed', '') end)
  drop_app(request.app)
end

-- With a partition, only that task's running attempts are stopped.
function actions.cancel()
  local set_id = request.app .. ':' .. request.number
  each_task_of(request.app, function(slot, task)
    if task.set == set_id and (request.partition == nil or request.partition == task.partition) then
      task.killed = true
      ring(slot.name, ORDERS)
    end
  end)
  if sets.get(set_id) and not request.partition then drop_set(sets.get(set_id)) end
end

function actions.join()
  drop_slot(request.slot, 'its slot was restarted')
  calling_slot()
end

function actions.leave()
  drop_slot(request.slot, 'its slot was stopped')
end

function actions.drain()
  local slot = slots.get(request.slot)
  if slot and not slot.draining then
    slot.draining, totals.working_slots = true, totals.working_slots - 1
    index_slot(slot)
  end
  return not slot or (not slot.task and #slot.suspended == 0)
end

function actions.kill()
  local slot = slots.get(request.slot)
  if slot then
    slot.doomed = true
    ring(slot.name, ORDERS)
  end
  return slot ~= nil
end

function actions.load()
  drop_expired_workers()
  return {totals.working_slots, redis.call('ZCARD', FREE_SLOTS), totals.waiting}
end
